// Copies a texture over the whole viewport.

VARYING vec2 place;

#ifdef VERTEX
in vec2 corner;

void main() {
    place = corner;
    gl_Position = vec4(2.0 * place - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D picture;

void main() {
    pixel = texture(picture, place);
}
#endif
