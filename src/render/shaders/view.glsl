// The view and the texture, for every program. Each is compiled as a VERTEX and as a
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

const float GAMMA = 2.2;

float brightest(vec3 colour) {
    return max(colour.r, max(colour.g, colour.b));
}
