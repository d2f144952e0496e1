// Covers the viewport with the sky.

VARYING vec3 sight;

#ifdef VERTEX
uniform vec2 half_view; // The tangents of half the view's width and height.

void main() {
    vec2 place = COVER[gl_VertexID];
    sight = ahead + (fixed_depth > 0.0 ? vec3(0.0) : right * place.x * half_view.x + up * place.y * half_view.y);
    gl_Position = vec4(place, 1.0, 1.0);
}
#else
void main() {
    pixel = vec4(to_srgb(sky_at(normalize(sight))), 1.0);
}
#endif
