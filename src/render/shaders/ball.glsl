// Sphere impostors: one camera-facing triangle each, clipped to a disc and shaded as a sphere.

VARYING vec2 disc;
#ifdef LIT
flat VARYING vec3 centre;
flat VARYING vec4 shading;
flat VARYING vec2 visibility;
#endif

#ifdef VERTEX
void main() {
    int particle = gl_VertexID / 3;
    vec4 place = entry(places, particle);
    float radius = radius_of(place);
    disc = TRIANGLE[gl_VertexID % 3];
    vec3 corner = place.xyz + (right * disc.x + up * disc.y) * radius;
#ifdef LIT
    centre = place.xyz;
    shading = entry(tints, particle);
    visibility = particle_shadow(centre, radius);
    gl_Position = depth_biased(corner, 1.5 * radius);
#else
    gl_Position = clip_from_world * vec4(corner, 1.0);
#endif
}
#else
void main() {
    float squared = dot(disc, disc);
    if (squared > 1.0) discard;
#ifdef LIT
    vec3 normal = right * disc.x + up * disc.y - ahead * sqrt(1.0 - squared);
    pixel = blended_surface(shade(centre, normal, colour.rgb * shading.rgb, glow * shading.rgb, visibility), colour.a * shading.a);
#else
    pixel = vec4(0.0);
#endif
}
#endif
