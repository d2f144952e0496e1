// Covers the viewport with the kept pictures of the scenery, under the shadows of what moves.

VARYING vec2 place;

#ifdef VERTEX
void main() {
    place = COVER[gl_VertexID];
    gl_Position = vec4(place, 0.0, 1.0);
}
#else
uniform sampler2D lit;
uniform sampler2D shaded;
uniform sampler2D normals;
uniform sampler2D solid_depths;
uniform mat4 world_from_clip;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    float depth = texelFetch(solid_depths, texel, 0).r;
    gl_FragDepth = depth;
    pixel = texelFetch(lit, texel, 0);
#if SHADOW_MAPS > 0
    vec4 point = world_from_clip * vec4(place, 2.0 * depth - 1.0, 1.0);
    vec3 normal = 2.0 * texelFetch(normals, texel, 0).xyz - 1.0;
    float visibility = surface_shadow(point.xyz / point.w, normal).x;
    // Squares stand in for linear light.
    vec3 dark = texelFetch(shaded, texel, 0).rgb;
    pixel.rgb = sqrt(mix(dark * dark, pixel.rgb * pixel.rgb, visibility));
#endif
}
#endif
