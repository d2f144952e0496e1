// Triangles, lit on both sides.

#ifdef LIT
uniform vec3 middle; // Of a plane, or of a round body whose odd octants are darker.
uniform vec3 half_sides; // Of its mesh.
uniform float half_side;
uniform float grid_spacing; // 0 for no grid.
uniform vec4 background;
flat VARYING vec4 paint;
VARYING vec3 point;
VARYING vec3 facing;
VARYING vec3 from_middle;
#if FINISH == WOOD
VARYING vec3 in_log; // From the heart of the log that it was cut from, with z along the grain, in widths.
#endif
#endif
#if defined(LIT) || defined(CUTOUT)
VARYING vec3 marks; // Two texture coordinates, and the strain as a part of its limit.
#endif

#ifdef VERTEX
in vec3 position;
in vec3 normal;
in vec3 detail;
// The rows of an instance's pose.
in vec4 pose_x;
in vec4 pose_y;
in vec4 pose_z;
in vec4 own_colour;

void main() {
    vec3 world = vec4(position, 1.0) * mat3x4(pose_x, pose_y, pose_z);
    gl_Position = clip_from_world * vec4(world, 1.0);
#ifdef LIT
    point = world;
    // The cofactors are the inverse transpose, but for a factor. They are scaled first, so that
    // those of a very large or small body stay in range.
    vec3 sizes = abs(pose_x.xyz) + abs(pose_y.xyz) + abs(pose_z.xyz);
    mat3 rows = mat3(pose_x.xyz, pose_y.xyz, pose_z.xyz) / (sizes.x + sizes.y + sizes.z);
    facing = normal * mat3(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    from_middle = position - middle;
    paint = own_colour;
#if FINISH == WOOD
    vec3 stretch = sqrt(rows[0] * rows[0] + rows[1] * rows[1] + rows[2] * rows[2]);
    vec3 sides = half_sides * stretch, local = from_middle * stretch;
    in_log = (sides.x >= max(sides.y, sides.z) ? local.yzx : sides.y >= sides.z ? local.zxy : local)
        / (sides.x + sides.y + sides.z - brightest(sides)) + vec3(0.5, 0.8, 0.0);
#endif
#endif
#if defined(LIT) || defined(CUTOUT)
    marks = detail;
#endif
}

#elif defined(SHADOW)
void main() {
#ifdef CUTOUT
    if (picture_at(marks.xy * repeats).a < LEAST_ALPHA) discard;
#endif
    pixel = vec4(0.0);
}

#else

// How much of this pixel is on a line of a grid. An axis that is constant has no lines.
float grid(vec3 cells) {
    vec3 footprint = fwidth(cells);
    vec3 line = 1.0 - min(abs(fract(cells + 0.5) - 0.5) / max(footprint * 1.2, 0.002), 1.0);
    line *= step(1e-6, footprint) * (1.0 - smoothstep(0.1, 0.5, footprint));
    // Seen at a glancing angle, one pixel spans many cells, and the lines along the view smear.
    float widest = max(footprint.x, max(footprint.y, footprint.z));
    return max(line.x, max(line.y, line.z)) * (1.0 - smoothstep(0.25, 1.0, widest));
}

void main() {
    vec3 normal = normalize(gl_FrontFacing ? facing : -facing);
    vec2 visibility = surface_shadow(point, normal);
    vec4 picture = picture_at(marks.xy * repeats);
#ifdef CUTOUT
    if (picture.a < LEAST_ALPHA) discard;
#endif
    vec3 albedo = paint.rgb * picture.rgb * picture.rgb * (0.8 + 0.2 * picture.rgb);
#ifdef CHEQUERED
    vec3 sides = clamp(from_middle / max(fwidth(from_middle), 1e-9), -1.0, 1.0);
    albedo *= 0.75 - 0.25 * sides.x * sides.y * sides.z;
#endif
#if FINISH == WOOD
    float rings = 7.0 * length(in_log.xy + 0.06 * sin(in_log.zz * vec2(1.3, 2.1) + 3.0 * in_log.yx));
    rings += 0.35 * sin(2.3 * rings);
    float late_wood = mix(pow(0.5 + 0.5 * sin(6.2832 * rings), 2.0), 0.375, min(2.0 * fwidth(rings), 1.0));
    albedo *= 1.12 - late_wood * vec3(0.36, 0.43, 0.5);
#endif
#ifdef STRAINED
    vec3 heat = mix(vec3(1.0, 0.7, 0.05), vec3(0.9, 0.03, 0.02), smoothstep(0.5, 1.0, marks.z));
    albedo = mix(albedo, heat, smoothstep(0.0, 0.35, marks.z));
#endif
#if defined(NORMALS)
    pixel = vec4(0.5 * normal + 0.5, 1.0);
#elif defined(GROUND)
#ifdef TEXTURED
    float line = 0.0;
#else
    float line = grid_spacing > 0.0 ? grid(from_middle / grid_spacing) : 0.0;
#endif
    float fade = 1.0 - smoothstep(0.35, 1.0, length(from_middle) / half_side);
    vec3 lit = shade(point, normal, albedo * (1.0 + 0.45 * line), glow, visibility);
#ifdef UNDER_SKY
    vec4 behind = vec4(to_srgb(sky_at(-towards_eye(point))), 1.0);
#else
    vec4 behind = background;
#endif
    pixel = BLEND == OPAQUE ? mix(behind, vec4(lit, 1.0), fade) : blended(lit, max(paint.a, 0.35 * line) * fade);
#else
    pixel = blended_surface(shade(point, normal, albedo, glow, visibility), paint.a * picture.a);
#endif
}
#endif
