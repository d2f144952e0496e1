//! Nodes that change only the picture.

use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::assets::TEXTURE_EXTENSIONS;

/// The most steps that a trail can have.
pub(crate) const MAX_TRAIL: u32 = 240;

choice! { Draw { Balls, Points, Streaks, Sprites, Shapes, Birds, Fish, Surface } }
choice! { Blend { Opaque, Alpha, Additive } }
choice! { Finish { Plain, Cloth, Rubber, Metal, Glass, Wood, Jelly } }
choice! { Over { Life, Age, Speed, Distance } }

record! {
    /// A row of a look's gradient.
    Stop {
        /// Its place, from 0 to 1.
        at: f32 = 0.0, Structural, range(0.0, 1.0);
        /// Multiplies the look's colour.
        colour: Colour = Colour(Vec3::ONE), Structural;
        /// Multiplies the look's opacity.
        opacity: f32 = 1.0, Structural, range(0.0, 1.0);
        /// Multiplies the look's size.
        size: f32 = 1.0, Structural, range(0.0, 1000.0);
    }
}

record! {
    /// A row of a look's palette.
    Swatch {
        /// Multiplies the look's colour.
        colour: Colour = Colour(Vec3::ONE), Structural;
    }
}

impl Stop {
    pub(crate) fn sorted(gradient: &Rows<Self>) -> Vec<Self> {
        let mut stops: Vec<_> = gradient.iter().collect();
        stops.sort_by(|a, b| a.at.total_cmp(&b.at));
        stops
    }

    /// What a gradient with these sorted stops has at a place.
    pub(crate) fn blend(stops: &[Self], at: f32) -> Self {
        let next = stops.partition_point(|stop| stop.at <= at);
        let (Some(a), Some(b)) =
            (stops.get(next.saturating_sub(1)), stops.get(next).or(stops.last()))
        else {
            return Self { at, ..Self::default() };
        };
        let s = if b.at > a.at { (at - a.at) / (b.at - a.at) } else { 0.0 };
        Self {
            at,
            colour: Colour(a.colour.0.lerp(b.colour.0, s)),
            opacity: a.opacity + (b.opacity - a.opacity) * s,
            size: a.size + (b.size - a.size) * s,
        }
    }
}

node! {
    /// How particles and surfaces are drawn.
    Look makes Look {
        /// What each particle is drawn as. Surface wraps them all in one smooth skin.
        draw: Draw = Draw::Balls, Cosmetic;
        /// The colour in white light.
        colour: Colour = Colour(vec3(0.8, 0.82, 0.85)), Cosmetic;
        /// What it seems to be made of. Plain leaves that to `shine` and `gloss`, or to `roughness` and `metal`.
        finish: Finish = Finish::Plain, Cosmetic;
        /// 0 is invisible, and 1 hides what is behind.
        opacity: f32 = 1.0, Cosmetic, range(0.0, 1.0);
        /// A particle's width, or a spring's. At 0 it is a few pixels, however far away it is. Left at its default, a particle that has a `radius` is drawn at that.
        size: f32 = 0.04, Cosmetic, unit("m"), range(0.0, FAR);
        /// Alpha covers what is behind by its opacity, Opaque wholly, and Additive adds its light to it.
        blend: Blend = Blend::Alpha, Cosmetic, under("Surface");
        /// A PNG, JPEG, BMP or PPM picture that multiplies the colour of a sprite or a surface.
        texture: Arc<Path> = Arc::from(Path::new("")), Cosmetic, file(TEXTURE_EXTENSIONS);
        /// Changes each particle as it goes from 0 to 1 of `over`.
        gradient: Rows<Stop> = Rows::default(), Cosmetic, under("Gradient");
        /// What the gradient follows: the part of its life that has passed, its age, its speed, or its distance from the nearest obstacle.
        over: Over = Over::Life, Cosmetic, under("Gradient");
        /// The age, speed or distance at which the gradient ends. Particles that never expire use it as their life.
        span: f32 = 5.0, Cosmetic, at_least(1e-6), under("Gradient");
        /// How strong its highlights are.
        shine: f32 = 0.2, Cosmetic, range(0.0, 1.0), under("Surface"), only_if(|it: Look| it.microfacets().is_none());
        /// How tight its highlights are: Blinn's exponent.
        gloss: f32 = 70.0, Cosmetic, range(1.0, 1e4), under("Surface"), only_if(|it: Look| it.microfacets().is_none());
        /// Below 1, it mirrors the lamps and the environment, and at 0 sharply.
        roughness: f32 = 1.0, Cosmetic, range(0.0, 1.0), under("Surface"), only_if(|it: Look| it.finish == Finish::Plain);
        /// At 1 it is bare metal, which only mirrors, in its own colour.
        metal: f32 = 0.0, Cosmetic, range(0.0, 1.0), under("Surface"), only_if(|it: Look| it.finish == Finish::Plain);
        /// Light of its own, which needs no lamp.
        glow: Colour = Colour(Vec3::ZERO), Cosmetic, under("Surface");
        /// The brightness of a soft glow in the air around each particle.
        halo: f32 = 0.0, Cosmetic, range(0.0, 1.0), under("Effects");
        /// The number of its last steps through which each particle leaves a fading line.
        trail: u32 = 0, Cosmetic, range(0.0, MAX_TRAIL as f32), under("Effects");
        /// For Streaks: the time that the shutter is open.
        shutter: f32 = 0.03, Cosmetic, unit("s"), range(0.0, 1e6), only_if(|it: Look| it.draw == Draw::Streaks);
        /// How quickly a sprite turns, or a shape rolls about its heading. Each has its own start and sense.
        spin: f32 = 0.0, Cosmetic, unit("°/s"), range(0.0, 1e6), undriven(), under("Effects"), only_if(|it: Look| matches!(it.draw, Draw::Sprites | Draw::Shapes | Draw::Birds | Draw::Fish));
        /// For Shapes: what to draw, fitted to `size`. Several are shown in turn.
        shapes: Wires = Wires::default(), Cosmetic, takes(Socket::Shape), only_if(|it: Look| it.draw == Draw::Shapes);
        /// The axis of those shapes that points along the velocity.
        forward: Axis = Axis::Z, Cosmetic, only_if(|it: Look| it.draw == Draw::Shapes);
        /// Wing beats, tail beats or rounds of the shapes in a second. Each particle has its own phase.
        beat: f32 = 3.0, Cosmetic, unit("1/s"), range(0.0, 1e3), undriven(), only_if(|it: Look| matches!(it.draw, Draw::Shapes | Draw::Birds | Draw::Fish));
        /// Looks that each give a particle their colours, highlights and texture, for an equal slice of its life.
        materials: Wires = Wires::default(), Cosmetic, takes(Socket::Look), under("Cycles");
        /// For a flipbook: the pictures across a sprite's texture, which are shown in turn over its life.
        columns: u32 = 1, Cosmetic, range(1.0, 64.0), under("Cycles"), only_if(|it: Look| it.draw == Draw::Sprites);
        /// The rows of those pictures.
        rows: u32 = 1, Cosmetic, range(1.0, 64.0), under("Cycles"), only_if(|it: Look| it.draw == Draw::Sprites);
        /// Rounds of the materials or the flipbook in a life, or repeats of the texture across a surface.
        repeats: f32 = 1.0, Cosmetic, range(0.0, 1e6), under("Cycles");
        /// For Surface: if above 1, it is a clear liquid with this index of refraction. Water has 1.33.
        refraction: f32 = 1.0, Cosmetic, range(1.0, 3.0), under("Surface");
        /// How deep that liquid must be for white light to take on its colour.
        clarity: f32 = 1.0, Cosmetic, unit("m"), range(1e-9, FAR), under("Surface");
        /// Each particle or rigid body takes one of these colours, at random.
        palette: Rows<Swatch> = Rows::default(), Cosmetic, under("Spread");
        /// How much darker a particle may be than the rest, at random.
        mottle: f32 = 0.0, Cosmetic, range(0.0, 1.0), under("Spread");
        /// How far its hue may be turned, either way.
        hue_spread: f32 = 0.0, Cosmetic, unit("°"), range(0.0, 180.0), under("Spread");
        /// The part by which its drawn size may differ, up or down.
        size_spread: f32 = 0.0, Cosmetic, range(0.0, 1.0), under("Spread");
        /// How far a sprite may be turned, or a shape rolled, either way.
        turn_spread: f32 = 0.0, Cosmetic, unit("°"), range(0.0, 180.0), under("Spread"), only_if(|it: Look| matches!(it.draw, Draw::Sprites | Draw::Shapes | Draw::Birds | Draw::Fish));
        /// How much darker a particle is for the others around it.
        occlusion: f32 = 0.0, Cosmetic, range(0.0, 1.0), under("Surface");
        /// Shades each triangle of a body flat.
        faceted: bool = false, Cosmetic, under("Surface");
        /// If above 0, a cloth or a soft body turns yellow and then red as it nears this strain.
        strain: f32 = 0.0, Cosmetic, range(0.0, 100.0), under("Surface");
    }
}

impl Look {
    /// Whether its particles differ at random in colour or size.
    #[inline]
    pub(crate) fn varies(&self) -> bool {
        self.mottle + self.hue_spread + self.size_spread > 0.0 || self.palette.iter().len() > 0
    }

    /// Its roughness and its metal, unless it has only Blinn's highlights.
    pub(crate) fn microfacets(&self) -> Option<[f32; 2]> {
        Some(match self.finish {
            Finish::Plain if self.roughness == 1.0 && self.metal == 0.0 => return None,
            Finish::Plain => [self.roughness, self.metal],
            Finish::Cloth => [0.9, 0.0],
            Finish::Rubber => [0.6, 0.0],
            Finish::Metal => [0.22, 1.0],
            Finish::Glass => [0.08, 0.0],
            Finish::Wood => [0.5, 0.0],
            Finish::Jelly => [0.18, 0.0],
        })
    }
}

node! {
    /// A shape that is only drawn, such as a stand or a backdrop. Everything passes through it.
    Prop {
        /// Its shape.
        shape: Wire = None, Parameter, needs(Socket::Shape);
        /// Places and moves the shape.
        frame: Wire = None, Parameter, takes(Socket::Frame);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
    }
}

node! {
    /// Plays numbered files of meshes or of particles. It is only drawn.
    Sequence {
        /// Any one of the files, or a pattern such as `mud%04d.obj`. Those that are not meshes are frame files of `motes mud`.
        files: Arc<Path> = Arc::from(Path::new("")), Cosmetic, file(&[]);
        /// How they are drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Files in a second. The one with the lowest number is at time 0, and the last one stays.
        rate: f32 = 24.0, Cosmetic, unit("1/s"), range(1e-6, 1e6), undriven();
    }
}

impl Sequence {
    /// A time that is on a frame, but for rounding, shows that frame.
    pub(crate) fn frame_at(&self, time: f64) -> u64 {
        (time * f64::from(self.rate) + 1e-4) as u64
    }
}

choice! { Successor { Next, Newest } }

node! {
    /// A point of view. The first one is used for exports, and is where the viewport starts.
    Camera {
        /// Carries the camera.
        frame: Wire = None, Cosmetic, takes(Socket::Frame);
        /// Particles, one of which it rides in place of a frame. Its -Z is then along the velocity, and +Y towards the turn.
        rides: Wire = None, Parameter, takes(Socket::Particles), under("Riding");
        /// The number of the particle to ride, from 0 in order of birth. While that is not alive, it rides another.
        index: u32 = 0, Parameter, under("Riding"), only_if(|it: Camera| it.rides.is_some());
        /// Which other: always the Next in order that is alive, or the Newest, for as long as that lives.
        then: Successor = Successor::Next, Parameter, under("Riding"), only_if(|it: Camera| it.rides.is_some());
        /// While riding: where it sits, from the particle.
        seat: Vec3 = vec3(0.0, 0.1, 0.4), Cosmetic, unit("m"), range(-FAR, FAR), under("Riding"), only_if(|it: Camera| it.rides.is_some());
        /// While riding: it looks at the particle, and not straight ahead, and comes closer where an obstacle is between them.
        chases: bool = false, Cosmetic, under("Riding"), only_if(|it: Camera| it.rides.is_some());
        /// Where it is.
        position: Vec3 = vec3(3.0, 2.5, 5.0), Cosmetic, unit("m"), range(-FAR, FAR);
        /// The point that it looks at.
        target: Vec3 = Vec3::Y, Cosmetic, unit("m"), range(-FAR, FAR);
        /// The direction of the top of the picture.
        up: Vec3 = Vec3::Y, Cosmetic;
        /// The angle that the shorter side of the picture takes in.
        field_of_view: f32 = 35.0, Cosmetic, unit("°"), range(0.01, 175.0);
        /// Has no perspective: everything has the size that it would have at `target`.
        orthographic: bool = false, Cosmetic;
        /// The width of its lens. What is not as far away as `target` is then out of focus.
        aperture: f32 = 0.0, Cosmetic, unit("m"), range(0.0, FAR);
    }
}

choice! { Lamp { Directional, Point, Spot, Area } }

node! {
    /// A lamp. A scene without one gets two. The first one that has `shadows` casts them.
    Light {
        /// Carries the lamp.
        frame: Wire = None, Cosmetic, takes(Socket::Frame);
        /// Parallel rays, rays from a point, a cone of those, or a glowing disc.
        lamp: Lamp = Lamp::Directional, Cosmetic;
        /// Its colour.
        colour: Colour = Colour(Vec3::ONE), Cosmetic;
        /// Multiplies its brightness.
        intensity: f32 = 1.0, Cosmetic, range(0.0, 1e9);
        /// The way that it shines, unless it is a point.
        direction: Vec3 = vec3(-3.0, -6.0, -4.0), Cosmetic, only_if(|it: Light| it.lamp != Lamp::Point);
        /// Where it is, unless it is directional.
        position: Vec3 = vec3(2.0, 4.0, 3.0), Cosmetic, unit("m"), range(-FAR, FAR), only_if(|it: Light| it.lamp != Lamp::Directional);
        /// At a distance d, its light is divided by x + y·d + z·d².
        attenuation: Vec3 = Vec3::X, Cosmetic, at_least(0.0), only_if(|it: Light| it.lamp != Lamp::Directional);
        /// Half the width of a spot's cone.
        angle: f32 = 30.0, Cosmetic, unit("°"), range(0.0, 180.0), only_if(|it: Light| it.lamp == Lamp::Spot);
        /// The power of the cosine by which a spot fades away from its axis.
        falloff: f32 = 0.0, Cosmetic, range(0.0, 1000.0), only_if(|it: Light| it.lamp == Lamp::Spot);
        /// Half the width of an area lamp's disc.
        radius: f32 = 0.5, Cosmetic, unit("m"), range(0.0, FAR), only_if(|it: Light| it.lamp == Lamp::Area);
        /// Whether it may be the lamp that casts shadows.
        shadows: bool = true, Cosmetic;
        /// Half the angle that it seems to fill, which blurs its shadows. An area lamp's follows from its radius.
        softness: f32 = 3.0, Cosmetic, unit("°"), range(0.0, 30.0), only_if(|it: Light| it.shadows && it.lamp != Lamp::Area);
    }
}
