//! The commands for particles, sources, sinks, springs and gravity. Groups do not move these.

use std::collections::BTreeMap;

use glam::Vec3;

use super::appearance::{spring_look, unlit_dots};
use super::{Import, Input, Result, cutoff_degrees};
use crate::scene::EditError;
use crate::scene::kinds::{Colour, Particle, Particles, Sink, Source, SpringLink, Springs, Wire};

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
        let material = input.material()?;
        let (tint, look) = if self.materials[material].has_texture() {
            (Colour(Vec3::ONE), self.particle_look(input, material)?)
        } else {
            (self.materials[material].diffuse(), None)
        };
        input.particles.push(self.particles.len() as u32);
        self.particles
            .push((input.checked(Particle { position, velocity, tint, ..matter })?, look));
        Ok(())
    }

    pub(super) fn source(&mut self, input: &mut Input, _: &str) -> Result {
        let Particle { mass, fixed, drag, elasticity, lifetime, .. } = matter(input)?;
        let material = input.material()?;
        let source = Source {
            rate: input.words.number("the rate")?,
            speed: input.words.number("the speed")?,
            cone: cutoff_degrees(input.words.number("the cutoff angle")?),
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

    /// The dots are one node, and the sprites of each material another. The springs are a node for
    /// each two of those that they join.
    pub(super) fn add_particles(&mut self) -> std::result::Result<(), EditError> {
        let (mut lists, mut places) = (Vec::<(Wire, Vec<Particle>)>::new(), Vec::new());
        for (particle, look) in self.particles.drain(..) {
            let list = lists.iter().position(|list| list.0 == look).unwrap_or(lists.len());
            lists.extend((list == lists.len()).then(|| (look, Vec::new())));
            places.push((list, lists[list].1.len() as u32));
            lists[list].1.push(particle);
        }
        let mut nodes = Vec::new();
        for (look, rows) in lists {
            let dots = || self.scene.add("particle look", &unlit_dots(Colour(Vec3::ONE)));
            let (look, rows) = (Some(look.map_or_else(dots, Ok)?), rows.into_iter().collect());
            nodes.push(self.scene.add("particles", &Particles { look, rows })?);
        }
        let mut between = BTreeMap::<_, Vec<_>>::new();
        for link in self.links.drain(..) {
            let [(from, a), (to, b)] = [link.a, link.b].map(|end| places[end as usize]);
            between.entry((from, to)).or_default().push(SpringLink { a, b, ..link });
        }
        let look = (!between.is_empty())
            .then(|| self.scene.add("spring look", &spring_look()))
            .transpose()?;
        for ((from, to), links) in between {
            let (from, to) = (Some(nodes[from]), (to != from).then(|| nodes[to]));
            self.scene.add(
                "springs",
                &Springs { from, to, look, links: links.into_iter().collect(), coiled: false },
            )?;
        }
        if self.gravity.acceleration != Vec3::ZERO {
            self.scene.add("gravity", &self.gravity)?;
        }
        Ok(())
    }
}
