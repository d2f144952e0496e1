// Copies a picture with its depths, for a liquid to be seen through.

#ifdef VERTEX
void main() {
    gl_Position = vec4(COVER[gl_VertexID], 0.0, 1.0);
}
#else
uniform sampler2D picture;
uniform sampler2D solid_depths;

void main() {
    pixel = texelFetch(picture, ivec2(gl_FragCoord.xy), 0);
    gl_FragDepth = texelFetch(solid_depths, ivec2(gl_FragCoord.xy), 0).r;
}
#endif
