// The passes of a film: EXPOSE adds a sample, GLARE picks out what blooms, BLUR spreads that, and
// DEVELOP makes the picture. With none of those, it copies a texture over the whole viewport.

VARYING vec2 place;

#ifdef VERTEX
void main() {
    place = 0.5 * COVER[gl_VertexID] + 0.5;
    gl_Position = vec4(COVER[gl_VertexID], 0.0, 1.0);
}
#else
uniform sampler2D picture;
uniform sampler2D glare;
uniform float weight;

// The colour of a pixel of the sum: in sRGB, but not limited to 1, and not premultiplied.
vec3 straight(vec4 sum) {
    return pow(max(sum.rgb / max(sum.a, 1e-5), 0.0), vec3(1.0 / GAMMA));
}

// Every colour that a screen can show is kept. A brighter one keeps its hue, and pales slowly, as
// a flame goes from orange through yellow to white.
vec3 tone_mapped(vec3 colour) {
    float peak = max(brightest(colour), 1.0);
    return 1.0 - pow(max(1.0 - colour / peak, 0.0), vec3(pow(peak, 0.6)));
}

void main() {
#ifdef BLUR
    vec2 reach = 1.0 / vec2(textureSize(picture, 0));
    pixel = 0.25 * (texture(picture, place + reach) + texture(picture, place - reach)
        + texture(picture, place + vec2(reach.x, -reach.y)) + texture(picture, place - vec2(reach.x, -reach.y)));
#else
    pixel = texture(picture, place);
#endif
#if defined(EXPOSE)
    // Additive light has no alpha, so it takes that of its brightest channel.
    float alpha = min(max(pixel.a, brightest(pixel.rgb)), 1.0);
    pixel = weight * alpha * vec4(pow(clamp(pixel.rgb / max(alpha, 1e-5), 0.0, 64.0), vec3(GAMMA)), 1.0);
#elif defined(GLARE)
    vec3 colour = straight(pixel);
    float peak = max(brightest(colour), 1.1);
    pixel = vec4(colour / peak * pixel.a * 2.0 * (peak - 1.1) / peak, 1.0);
#elif defined(DEVELOP)
    vec3 spread = 1.0 - exp(-weight * texture(glare, place).rgb);
    pixel = vec4(tone_mapped(straight(pixel)), 1.0) * min(pixel.a * 1.004, 1.0);
    pixel += (1.0 - pixel) * vec4(spread, brightest(spread));
#endif
}
#endif
