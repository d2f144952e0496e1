// Balls: one triangle each, which faces the viewer and is cut and shaded as a ball.

passed vec2 disc;
#ifdef LIT
flat passed vec3 centre;
flat passed vec4 shading;
flat passed float sun;
#endif

#ifdef VERTEX
in vec4 place;
in vec4 tint;

void main() {
    float radius = radius_of(place);
    disc = TRIANGLE[gl_VertexID];
    vec3 corner = place.xyz + (right * disc.x + up * disc.y) * radius;
#ifdef LIT
    centre = place.xyz;
    shading = tint;
    sun = dappled(centre, radius);
    gl_Position = slid(corner, 1.5 * radius);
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
    pixel = blended(shade(centre, normal, colour.rgb * shading.rgb, glow * shading.rgb, sun), colour.a * shading.a);
#else
    pixel = vec4(0.0);
#endif
}
#endif
