// Lighting and shadows, for every program. Each is compiled as a VERTEX and as a FRAGMENT shader,
// and for a LIT or a SHADOW pass.

#ifdef VERTEX
#define passed out
#else
#define passed in
layout(location = 0) out vec4 pixel;
#endif

uniform mat4 clip_from_world;
uniform vec3 eye;

#ifdef LIT
const int MAX_LAMPS = 8;
const float GAMMA = 2.2;

uniform int lamp_count;
uniform vec4 lamp_place[MAX_LAMPS];
uniform vec4 lamp_colour[MAX_LAMPS];
uniform vec4 lamp_cone[MAX_LAMPS];
uniform vec4 lamp_fading[MAX_LAMPS];
uniform vec3 ambient;

uniform mat4 shadow_from_world;
uniform float shadow_texel; // Metres, or 0 if no lamp casts a shadow.
uniform sampler2D shadow_map;

uniform vec4 colour;
uniform vec3 glow;
uniform float shine;

float reached(ivec2 texel, float depth) {
    return step(depth, texelFetch(shadow_map, texel, 0).r);
}

// The part of the first lamp's light that reaches a point, filtered over four texels.
float sunlight(vec3 point) {
    vec3 at = (shadow_from_world * vec4(point, 1.0)).xyz * 0.5 + 0.5;
    vec3 inside = min(at, 1.0 - at);
    float edge = min(min(inside.x, inside.y), inside.z);
    if (shadow_texel == 0.0 || edge < 0.005) return 1.0;
    vec2 place = at.xy * vec2(textureSize(shadow_map, 0)) - 0.5;
    ivec2 texel = ivec2(place);
    vec2 along = fract(place);
    float low = mix(reached(texel, at.z), reached(texel + ivec2(1, 0), at.z), along.x);
    float high = mix(reached(texel + ivec2(0, 1), at.z), reached(texel + ivec2(1, 1), at.z), along.x);
    return mix(1.0, mix(low, high, along.y), min(edge * 20.0, 1.0));
}

// Lambert and Blinn, under a sky that is brighter than the ground. The result is in sRGB.
vec3 shade(vec3 point, vec3 normal, vec3 albedo, vec3 own_light, float sun) {
    vec3 to_eye = normalize(eye - point);
    vec3 diffuse = ambient * (0.8 + 0.3 * normal.y);
    vec3 specular = vec3(0.0);
    for (int i = 0; i < lamp_count; i++) {
        vec3 to_lamp = lamp_place[i].xyz;
        vec3 light = lamp_colour[i].rgb * (i == 0 ? sun : 1.0);
        if (lamp_place[i].w > 0.0) {
            float d = distance(to_lamp, point);
            to_lamp = (to_lamp - point) / d;
            float on_axis = -dot(to_lamp, lamp_cone[i].xyz);
            light *= step(lamp_cone[i].w, on_axis) * pow(max(on_axis, 1e-4), lamp_fading[i].w);
            light /= max(dot(lamp_fading[i].xyz, vec3(1.0, d, d * d)), 1e-6);
        }
        light *= max(dot(normal, to_lamp), 0.0);
        float highlight = max(dot(normal, normalize(to_lamp + to_eye)), 0.0);
        diffuse += light;
        // Schlick's stand-in for the 60th power.
        specular += light * highlight * highlight / (60.0 - 59.0 * highlight) / (12.0 - 11.0 * highlight);
    }
    return pow(min(albedo * diffuse + shine * specular + own_light, 1.0), vec3(1.0 / GAMMA));
}
#endif
