// The front of a clear liquid. It bends and tints what is behind it, and mirrors a sky.

VARYING vec3 point;
VARYING vec3 facing;

#ifdef VERTEX
in vec3 position;
in vec3 normal;

void main() {
    point = position;
    facing = normal;
    gl_Position = clip_from_world * vec4(position, 1.0);
}
#else
// The picture so far, and the depth at which a ray leaves the liquid or meets something in it.
uniform sampler2D picture;
uniform sampler2D solid_depths;
uniform vec2 depth_range;
uniform float refraction;
uniform float clarity;

// The metres of liquid behind this fragment, at a place in the picture.
float thickness(vec2 place) {
    return linear_depth(texture(solid_depths, place).r, depth_range) - linear_depth(gl_FragCoord.z, depth_range);
}

void main() {
    vec3 normal = normalize(facing);
    vec3 to_eye = towards_eye(point);
    vec2 place = gl_FragCoord.xy / vec2(textureSize(picture, 0));
    float metres = max(thickness(place), 0.0);

    // The bent ray is followed as far as the straight one goes, unless that shows something in front.
    vec3 bend = refract(-to_eye, normal, 1.0 / refraction) + to_eye;
    vec4 seen = clip_from_world * vec4(point + bend * 0.5 * min(metres, clarity), 1.0);
    vec2 bent = 0.5 * seen.xy / seen.w + 0.5;
    vec4 behind = texture(picture, thickness(bent) > 0.0 ? bent : place);

    // Beer and Lambert's law. What the liquid takes from the ray, it scatters some of in its own colour.
    vec3 passed = pow(max(colour.rgb, 1e-3), vec3(metres / clarity));
    float cloud = 1.0 - exp(-0.8 * metres / clarity - 0.08);
    vec2 visibility = surface_shadow(point, normal);
    vec3 scattered = pow(shade(point, vec3(0.0), colour.rgb * mix(vec3(1.0), passed, 0.3), glow, visibility), vec3(GAMMA));
    vec3 through = mix(pow(behind.rgb, vec3(GAMMA)) * passed, scattered, cloud);

    // Schlick's approximation of Fresnel's reflection.
    float head_on = (refraction - 1.0) / (refraction + 1.0);
    float fresnel = mix(head_on * head_on, 1.0, pow(1.0 - max(dot(normal, to_eye), 0.0), 5.0));
    vec3 around = surroundings(reflect(-to_eye, normal), 0.2);
    vec3 glints = pow(shade(point, normal, vec3(0.0), vec3(0.0), visibility), vec3(GAMMA));
    vec3 lit = min(to_srgb(mix(through, around, fresnel) + glints), 1.0);
    pixel = vec4(lit, max(mix(behind.a, 1.0, cloud), brightest(lit)));
}
#endif
