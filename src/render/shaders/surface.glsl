// Triangles, lit on both sides.

#ifdef LIT
uniform vec4 ground; // The middle and half the side of a plane, or zero.
uniform vec4 chequers; // The middle of a round body, and how much darker its odd octants are.
uniform vec4 background;
VARYING vec3 point;
VARYING vec3 facing;
VARYING vec3 from_middle;
#endif
#if defined(LIT) || defined(CUTOUT)
VARYING vec3 marks; // Two texture coordinates, and the strain as a part of its limit.
#endif

#ifdef VERTEX
uniform mat4 world_from_local;
in vec3 position;
in vec3 detail;
#ifdef LIT
uniform mat4 world_from_normal;
in vec3 normal;
#endif

void main() {
    vec4 world = world_from_local * vec4(position, 1.0);
    gl_Position = clip_from_world * world;
#ifdef LIT
    point = world.xyz;
    facing = mat3(world_from_normal) * normal;
    from_middle = position - ground.xyz - chequers.xyz;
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
    return max(line.x, max(line.y, line.z));
}

void main() {
    vec3 normal = normalize(gl_FrontFacing ? facing : -facing);
    float visibility = shadow_factor(point + normal * 1.8 * shadow_texel, shadow_texel);
    vec4 picture = textured == 1 ? picture_at(marks.xy * repeats) : vec4(1.0);
#ifdef CUTOUT
    if (picture.a < LEAST_ALPHA) discard;
#endif
    vec3 albedo = colour.rgb * picture.rgb * picture.rgb * (0.8 + 0.2 * picture.rgb);
    vec3 sides = clamp(from_middle / max(fwidth(from_middle), 1e-9), -1.0, 1.0);
    albedo *= 1.0 - chequers.w * (0.5 + 0.5 * sides.x * sides.y * sides.z);
    if (ground.w == 0.0) {
        vec3 heat = mix(vec3(1.0, 0.7, 0.05), vec3(0.9, 0.03, 0.02), smoothstep(0.5, 1.0, marks.z));
        albedo = mix(albedo, heat, smoothstep(0.0, 0.35, marks.z));
        pixel = blended(shade(point, normal, albedo, glow, visibility), colour.a * picture.a);
        return;
    }

    float spacing = pow(10.0, floor(log(ground.w * 0.45) / log(10.0)));
    float line = grid(from_middle / spacing) * float(1 - textured);
    float fade = 1.0 - smoothstep(0.35, 1.0, length(from_middle) / ground.w);
    vec3 lit = shade(point, normal, albedo * (1.0 + 0.45 * line), glow, visibility);
    pixel = blend == OPAQUE ? mix(background, vec4(lit, 1.0), fade) : blended(lit, max(colour.a, 0.35 * line) * fade);
}
#endif
