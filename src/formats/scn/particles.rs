//! The commands for particles, sources, sinks, springs and gravity. Groups do not move these.

use glam::Vec3;

use super::appearance::unlit_dots;
use super::{Import, Input, Result};
use crate::scene::EditError;
use crate::scene::kinds::{Colour, Particle, Particles, Sink, Source, SpringLink, Springs};

/// The five fields that a particle and a source share.
fn matter(input: &mut Input) -> Result<Particle> {
    let words = &mut input.words;
    let (mass, fixed) = (words.number("the mass")?, words.integer("`fixed`")? != 0);
    if mass == 0.0 && !fixed {
        return Err(words.error("a particle with mass 0 needs a mass, or `fixed`"));
    }
    Ok(Particle {
        mass: if mass == 0.0 { 1e-20 } else { mass },
        fixed,
        drag: words.number("the drag")?,
        elasticity: words.number("the elasticity")?,
        lifetime: words.number("the lifetime")?.max(0.0),
        ..Particle::default()
    })
}

impl Import {
    pub(super) fn particle(&mut self, input: &mut Input, _: &str) -> Result {
        let (position, velocity) =
            (input.words.vector("the position")?, input.words.vector("the velocity")?);
        let matter = matter(input)?;
        let tint = self.materials[input.material()?].diffuse();
        input.particles.push(self.particles.len() as u32);
        self.particles.push(input.checked(Particle { position, velocity, tint, ..matter })?);
        Ok(())
    }

    pub(super) fn source(&mut self, input: &mut Input, _: &str) -> Result {
        let Particle { mass, fixed, drag, elasticity, lifetime, .. } = matter(input)?;
        let material = input.material()?;
        let source = Source {
            rate: input.words.number("the rate")?,
            speed: input.words.number("the speed")?,
            cone: input.words.number("the cutoff angle")?.to_degrees().clamp(0.0, 180.0),
            shape: self.named_shape(input)?,
            look: self.particle_look(input, material)?,
            seed: self.named.get("source").map_or(0, |&count| count as u32),
            mass,
            fixed,
            drag,
            elasticity,
            lifetime,
            ..Source::default()
        };
        self.add(input, "source", &source).map(drop)
    }

    pub(super) fn sink(&mut self, input: &mut Input, _: &str) -> Result {
        let strength = input.words.number("the intensity")?;
        let [constant, linear, quadratic] = input.words.vector("the attenuation")?.into();
        let sink = Sink {
            strength,
            constant,
            linear,
            quadratic,
            shape: self.named_shape(input)?,
            ..Sink::default()
        };
        self.add(input, "sink", &sink).map(drop)
    }

    pub(super) fn spring(&mut self, input: &mut Input, _: &str) -> Result {
        let mut end = || {
            let (id, count) = (input.words.integer("a particle's number")?, input.particles.len());
            let found = usize::try_from(id).ok().and_then(|id| input.particles.get(id));
            found.copied().ok_or_else(|| {
                input.words.error(format!(
                    "there is no particle {id}: this file has {count} so far, counted from 0"
                ))
            })
        };
        let (a, b) = (end()?, end()?);
        let words = &mut input.words;
        let link = SpringLink {
            a,
            b,
            rest: words.number("the rest length")?,
            stiffness: words.number("the stiffness")?,
            damping: words.number("the damping")?,
        };
        self.links.push(input.checked(link)?);
        Ok(())
    }

    pub(super) fn gravity(&mut self, input: &mut Input, _: &str) -> Result {
        self.gravity.acceleration = input.words.vector("the gravity")?;
        input.checked(self.gravity.clone()).map(drop)
    }

    /// All the particles are one node, and all the springs another.
    pub(super) fn add_particles(&mut self) -> std::result::Result<(), EditError> {
        if !self.particles.is_empty() {
            let look = Some(self.scene.add("particle look", &unlit_dots(Colour(Vec3::ONE)))?);
            let from =
                Some(self.scene.add(
                    "particles",
                    &Particles { look, rows: self.particles.drain(..).collect() },
                )?);
            if !self.links.is_empty() {
                let look =
                    Some(self.scene.add("spring look", &unlit_dots(Colour(Vec3::splat(0.45))))?);
                self.scene.add(
                    "springs",
                    &Springs { from, to: None, look, links: self.links.drain(..).collect() },
                )?;
            }
        }
        if self.gravity.acceleration != Vec3::ZERO {
            self.scene.add("gravity", &self.gravity)?;
        }
        Ok(())
    }
}
