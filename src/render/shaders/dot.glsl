// Particles: one triangle each, which faces the viewer and is cut and shaded as a ball.

uniform vec3 right;
uniform vec3 up;
passed vec2 disc;
#ifdef LIT
flat passed vec3 centre;
flat passed vec4 shading;
flat passed float sun;
#endif

#ifdef VERTEX
uniform vec3 ahead;
uniform vec2 widths; // The least width and the standard dot's, for each metre from the eye.
in vec4 ball;
#ifdef LIT
in vec4 tint;
#endif

// The smallest triangle around the unit circle.
const vec2 CORNERS[3] = vec2[](vec2(-1.7321, -1.0), vec2(1.7321, -1.0), vec2(0.0, 2.0));

void main() {
    float depth = max(dot(ball.xyz - eye, ahead), 0.0);
    float width = ball.w < 0.0 ? -ball.w * widths.y * depth : ball.w;
    float radius = 0.5 * (width > 0.0 ? max(width, widths.x * depth) : 0.0);
    disc = CORNERS[gl_VertexID];
    vec3 corner = ball.xyz + (right * disc.x + up * disc.y) * radius;
#ifdef LIT
    // Sliding towards the eye changes only its depth, and keeps a floor from cutting it in half.
    corner = mix(corner, eye, min(1.5 * radius / max(depth, 1e-9), 0.5));
    centre = ball.xyz;
    shading = tint;
    sun = sunlight(centre + lamp_place[0].xyz * (1.5 * radius + 2.0 * shadow_texel));
#endif
    gl_Position = clip_from_world * vec4(corner, 1.0);
}

#else
void main() {
    float squared = dot(disc, disc);
    if (squared > 1.0) discard;
#ifdef LIT
    vec3 normal = right * disc.x + up * disc.y + cross(right, up) * sqrt(1.0 - squared);
    // Light is scattered through a cloud of small things, so their shadows are never full.
    vec3 lit = shade(centre, normal, colour.rgb * shading.rgb, glow * shading.rgb, 0.35 + 0.65 * sun);
    pixel = vec4(lit, colour.a * shading.a);
#else
    pixel = vec4(0.0);
#endif
}
#endif
