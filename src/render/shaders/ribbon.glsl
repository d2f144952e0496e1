// Streaks, trails and edges: a camera-facing quad between two points.

uniform float round_ends;
// The position along and across the quad, and its length, all in half widths.
VARYING vec2 strip;
flat VARYING float reach;
VARYING vec4 shading;

#ifdef VERTEX
void main() {
    int particle = gl_VertexID / 6;
    vec4 place = entry(places, particle), tint = entry(tints, particle);
    vec4 third = entry(thirds, particle), fourth = entry(fourths, particle);
    vec2 corner = SQUARE[gl_VertexID % 6];
    bool is_head = corner.x > 0.0;
    vec4 end = is_head ? place : third;
    vec3 to_eye = towards_eye(end.xyz);
    vec3 along = place.xyz - third.xyz;
    along -= to_eye * dot(along, to_eye);
    float radius = radius_of(end);
    reach = length(along) / max(radius_of(place), 1e-20);
    along = reach > 1e-3 ? normalize(along) : right;

    strip = vec2(corner.x * (0.5 * reach + round_ends), corner.y);
    shading = flat_shade(end, is_head ? tint : fourth, false);
    // A streak that is too short to fade along its length keeps the head's opacity.
    shading.a = mix(colour.a * tint.a, shading.a, round_ends > 0.0 ? min(0.5 * reach, 1.0) : 1.0);
    gl_Position = depth_biased(end.xyz + (along * corner.x * round_ends + cross(to_eye, along) * corner.y) * radius, 2.0 * radius);
}
#else
void main() {
    vec2 offset = vec2(max(abs(strip.x) - 0.5 * reach, 0.0) * round_ends, strip.y);
    float inside = 1.0 - dot(offset, offset);
    if (inside < 0.0) discard;
    pixel = blended(shading.rgb, shading.a * min(1.6 * inside, 1.0));
}
#endif
