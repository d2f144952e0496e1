// Copies a texture over the whole viewport.

VARYING vec2 place;

#ifdef VERTEX
void main() {
    place = 0.5 * COVER[gl_VertexID] + 0.5;
    gl_Position = vec4(COVER[gl_VertexID], 0.0, 1.0);
}
#else
uniform sampler2D picture;

void main() {
    pixel = texture(picture, place);
}
#endif
