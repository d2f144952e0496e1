// Billboards: a POINT of plain colour, a HALO, or a textured SPRITE.

VARYING vec2 disc;
#ifdef SPRITE
VARYING vec4 shading;
#else
flat VARYING vec4 shading;
#endif
// For soft particles: the view depth, and the distance from opaque geometry over which it fades, in
// metres.
flat VARYING vec2 softness;
#ifdef SPRITE
VARYING vec2 texel;
#endif

#ifdef VERTEX
uniform vec2 flipbook;

void main() {
#ifdef POINT
    int particle = gl_VertexID / 3;
    disc = TRIANGLE[gl_VertexID % 3];
#else
    int particle = gl_VertexID / 6;
    disc = SQUARE[gl_VertexID % 6];
#endif
    vec4 place = entry(places, particle), tint = entry(tints, particle);
    float radius = radius_of(place);
    vec2 offset = disc;
#ifdef SPRITE
    vec4 third = entry(thirds, particle);
    offset = mat2(cos(third.x), sin(third.x), -sin(third.x), cos(third.x)) * disc;
    float row = floor((third.y + 0.5) / flipbook.x);
    texel = (vec2(third.y - row * flipbook.x, flipbook.y - 1.0 - row) + disc * 0.5 + 0.5) / flipbook;
    // Each corner is lit by itself, so that light and shadow fall across a puff of smoke.
    shading = flat_shade(place + vec4(right * offset.x + up * offset.y, 0.0) * 0.7 * radius, tint, false);
#else
    shading = flat_shade(place, tint, true);
#endif
    // Bias the depth by the radius, so that a particle that rests on a surface does not fade.
    softness = vec2(dot(place.xyz - eye, ahead) - radius, radius);
    gl_Position = depth_biased(place.xyz + (right * offset.x + up * offset.y) * radius, radius);
}
#else
uniform sampler2D solid_depths;
uniform vec2 depth_range;

float soft_fade() {
    if (BLEND == OPAQUE) return 1.0;
    float stored = texelFetch(solid_depths, ivec2(gl_FragCoord.xy), 0).r;
    float solid = linear_depth(stored, depth_range);
    return smoothstep(0.0, 1.0, (solid - softness.x) / softness.y);
}

void main() {
    float inside = 1.0 - dot(disc, disc);
#if defined(POINT)
    if (inside < 0.0) discard;
    pixel = blended(shading.rgb, shading.a);
#elif defined(HALO)
    inside = max(inside, 0.0);
    pixel = blended(shading.rgb, shading.a * inside * inside / (13.0 - 12.0 * inside) * soft_fade());
#else
    vec4 picture = picture_at(texel);
#ifndef TEXTURED
    picture.a = smoothstep(0.0, 1.0, inside);
#endif
    if (BLEND == OPAQUE && picture.a < LEAST_ALPHA) discard;
    pixel = blended(shading.rgb * picture.rgb, shading.a * picture.a * soft_fade());
#endif
}
#endif
