// The view, lighting, shadows and blending, for every program. Each is compiled as a VERTEX and as a
// FRAGMENT shader, and for a LIT or a SHADOW pass. `programs.rs` defines the other macros.

#ifdef VERTEX
#define VARYING out
#else
#define VARYING in
layout(location = 0) out vec4 pixel;
#endif

uniform mat4 clip_from_world;
uniform vec3 eye;
uniform vec3 right;
uniform vec3 up;
uniform vec3 ahead;
uniform float fixed_depth; // The constant perspective divisor of an orthographic view, or else 0.
uniform vec2 widths; // The minimum width and the default dot's width, per metre of depth.

// The smallest triangle around the unit circle, and the square around it.
const vec2 TRIANGLE[3] = vec2[](vec2(-1.7321, -1.0), vec2(1.7321, -1.0), vec2(0.0, 2.0));
const vec2 SQUARE[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
// A triangle that covers the viewport.
const vec2 COVER[3] = vec2[](vec2(-1, -1), vec2(3, -1), vec2(-1, 3));

// The columns of a batch of billboards, in rows of 4096.
uniform sampler2D places;
uniform sampler2D tints;
uniform sampler2D thirds;
uniform sampler2D fourths;

vec4 entry(sampler2D column, int particle) {
    return texelFetch(column, ivec2(particle & 4095, particle >> 12), 0);
}

vec3 towards_eye(vec3 point) {
    return fixed_depth > 0.0 ? -ahead : normalize(eye - point);
}

// A particle's radius in metres. `place.w` is its width: metres if positive, or else a multiple of
// the default dot's.
float radius_of(vec4 place) {
    float depth = fixed_depth > 0.0 ? fixed_depth : max(dot(place.xyz - eye, ahead), 0.0);
    float width = place.w < 0.0 ? -place.w * widths.y * depth : place.w;
    return 0.5 * (width > 0.0 ? max(width, widths.x * depth) : 0.0);
}

// Projects a point after moving it towards the eye. That changes only its depth, and keeps a floor
// from clipping a billboard.
vec4 depth_biased(vec3 point, float metres) {
    float most = fixed_depth > 0.0 ? metres : 0.5 * distance(point, eye);
    return clip_from_world * vec4(point + towards_eye(point) * min(metres, most), 1.0);
}

// The metres ahead of the eye that a depth buffer's value stands for, between the near and the far plane.
float linear_depth(float stored, vec2 range) {
    return fixed_depth > 0.0 ? mix(range.x, range.y, stored) : 1.0 / mix(1.0 / range.x, 1.0 / range.y, stored);
}

uniform float repeats;
uniform sampler2D pattern;

// The texture's colour and opacity. It is stored premultiplied, so that the colour of a
// transparent pixel does not bleed into its neighbours.
vec4 picture_at(vec2 place) {
#ifdef TEXTURED
    vec4 stored = texture(pattern, place);
    return vec4(min(stored.rgb / max(stored.a, 1e-4), 1.0), stored.a);
#else
    return vec4(1.0);
#endif
}

// Alpha testing: a CUTOUT program draws only where the texture is at least this opaque.
const float LEAST_ALPHA = 0.5;

#ifdef LIT
const float GAMMA = 2.2;
#define OPAQUE 0
#define ADDITIVE 2

uniform vec4 light_position[LIGHTS];
uniform vec4 light_colour[LIGHTS];
uniform vec4 light_cone[LIGHTS];
uniform vec4 light_attenuation[LIGHTS];
uniform vec3 ambient;
uniform mat4 shadow_from_world;
uniform float shadow_texel; // Metres, or 0 if no light casts a shadow.
uniform sampler2D shadow_map;
uniform sampler2D scenery_shadow_map;

uniform vec4 colour;
uniform vec3 glow;
uniform float shine;
uniform float gloss;

float shadow_test(ivec2 texel, float depth) {
    float nearest = texelFetch(shadow_map, texel, 0).r;
#if SHADOW_MAPS > 1
    nearest = min(nearest, texelFetch(scenery_shadow_map, texel, 0).r);
#endif
    return step(depth, nearest);
}

// The fraction of the first light that reaches a point, by 2x2 percentage-closer filtering. `lift`
// is a bias towards the light, in metres, against shadow acne.
float shadow_factor(vec3 point, float lift) {
    if (SHADOW_MAPS == 0) return 1.0;
    vec3 to_light = (LAMPS & 1) == 1 ? normalize(light_position[0].xyz - point) : light_position[0].xyz;
    vec4 seen = shadow_from_world * vec4(point + to_light * lift, 1.0);
    vec3 at = seen.xyz / seen.w * 0.5 + 0.5;
    vec3 inside = min(at, 1.0 - at);
    float edge = min(min(inside.x, inside.y), inside.z + 0.05);
    if (edge < 0.005 || inside.z < 0.0) return 1.0;
    vec2 place = at.xy * vec2(textureSize(shadow_map, 0)) - 0.5;
    ivec2 texel = ivec2(place);
    vec2 along = fract(place);
    float low = mix(shadow_test(texel, at.z), shadow_test(texel + ivec2(1, 0), at.z), along.x);
    float high = mix(shadow_test(texel + ivec2(0, 1), at.z), shadow_test(texel + ivec2(1, 1), at.z), along.x);
    return mix(1.0, mix(low, high, along.y), min(edge * 20.0, 1.0));
}

float surface_shadow(vec3 point, vec3 normal) {
    return shadow_factor(point + normal * 1.8 * shadow_texel, shadow_texel);
}

// The shadow factor for a particle. It never reaches 0, to stand in for scattering within a cloud.
float particle_shadow(vec3 point, float radius) {
    return 0.35 + 0.65 * shadow_factor(point, 1.5 * radius + 2.0 * shadow_texel);
}

vec3 to_srgb(vec3 light) {
    return pow(min(light, 1.0), vec3(1.0 / GAMMA));
}

// Lambert diffuse and Blinn-Phong specular, with a hemispheric ambient. A zero normal means
// isotropic scattering, as in smoke. The result is in sRGB.
vec3 shade(vec3 point, vec3 normal, vec3 albedo, vec3 own_light, float visibility) {
    vec3 to_eye = towards_eye(point);
    vec3 diffuse = ambient * (0.8 + 0.3 * normal.y);
    vec3 specular = vec3(0.0);
    float scattered = normal == vec3(0.0) ? 0.7 : 0.0;
    for (int i = 0; i < LIGHTS; i++) {
        vec3 to_light = light_position[i].xyz;
        vec3 light = light_colour[i].rgb * (i == 0 ? visibility : 1.0);
        if ((LAMPS >> i & 1) == 1) {
            // An area light is treated as a point light near the closest point of its disc.
            vec3 axis = light_cone[i].xyz;
            vec3 offset = point - to_light;
            vec3 aside = offset - axis * dot(offset, axis);
            offset -= aside * light_colour[i].w / (length(aside) + light_colour[i].w + 1e-9);
            float d = length(offset);
            to_light = -offset / d;
            float on_axis = -dot(to_light, axis);
            light *= smoothstep(light_cone[i].w - 0.002, light_cone[i].w + 0.002, on_axis) * pow(max(on_axis, 1e-4), light_attenuation[i].w);
            light /= max(dot(light_attenuation[i].xyz, vec3(1.0, d, d * d)), 1e-6);
        }
        light *= max(dot(normal, to_light), scattered);
        float highlight = max(dot(normal, normalize(to_light + to_eye)), 0.0);
        diffuse += light;
        // Schlick's approximation of the specular power, squared for a shorter tail.
        highlight /= 0.5 * gloss * (1.0 - highlight) + highlight;
        specular += light * highlight * highlight;
    }
    return to_srgb(albedo * diffuse + shine * specular + own_light);
}

// The colour and the opacity of a billboard. Additive ones are unlit.
vec4 flat_shade(vec4 place, vec4 tint, bool unlit) {
    vec3 lit = unlit || BLEND == ADDITIVE
        ? to_srgb((colour.rgb + glow) * tint.rgb)
        : shade(place.xyz, vec3(0.0), colour.rgb * tint.rgb, glow * tint.rgb, particle_shadow(place.xyz, radius_of(place)));
    return vec4(lit, colour.a * tint.a);
}

vec4 blended(vec3 lit, float opacity) {
    return BLEND == OPAQUE ? vec4(lit, 1.0) : vec4(lit * opacity, BLEND == ADDITIVE ? 0.0 : opacity);
}
#endif
