//! Graph colouring: sorts constraints into batches of eight that share no point, so that a batch
//! can be solved in the lanes of one vector.

use std::collections::BTreeMap;

use crate::sim::math::lanes::*;

/// A constraint on `N` points.
#[derive(Clone, Copy, Debug)]
pub struct Constraint<const N: usize> {
    pub points: [usize; N],
    /// Metres.
    pub rest: f32,
    /// Times the material's stiffness, this is the constraint's own in N/m.
    pub weight: f32,
}

/// One end of each of eight constraints.
#[derive(Clone, Copy, Debug)]
pub enum SlotIndices {
    /// Eight consecutive slots from this one, which load as one vector.
    Run(u32),
    Scattered([u32; LANES]),
}

impl SlotIndices {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, column: &[f32]) -> Lanes<S> {
        match *self {
            Self::Run(first) => {
                Lanes::from_slice(simd, &column[first as usize..first as usize + LANES])
            }
            Self::Scattered(slots) => {
                let mut values = [0.0; LANES];
                for lane in 0..LANES {
                    values[lane] = column[slots[lane] as usize];
                }
                Lanes::load_array(simd, values)
            }
        }
    }

    #[inline(always)]
    pub fn load3<S: Simd>(&self, simd: S, [x, y, z]: &[impl AsRef<[f32]>; 3]) -> Lanes3<S> {
        Lanes3 {
            x: self.load(simd, x.as_ref()),
            y: self.load(simd, y.as_ref()),
            z: self.load(simd, z.as_ref()),
        }
    }

    #[inline(always)]
    pub fn store3<S: Simd>(&self, value: Lanes3<S>, columns: &mut [&mut [f32]; 3]) {
        match *self {
            Self::Run(first) => {
                let (run, [x, y, z]) = (first as usize..first as usize + LANES, columns);
                value.x.store_slice(&mut x[run.clone()]);
                value.y.store_slice(&mut y[run.clone()]);
                value.z.store_slice(&mut z[run]);
            }
            Self::Scattered(slots) => {
                for (lane, &slot) in slots.iter().enumerate() {
                    set(columns, slot as usize, value.lane(lane));
                }
            }
        }
    }
}

/// Lanes with no constraint have no weight, and so change nothing.
#[derive(Clone, Debug)]
pub struct Batch<const N: usize> {
    pub ends: [SlotIndices; N],
    pub rest: [f32; LANES],
    pub weight: [f32; LANES],
}

/// Greedy colouring, which keeps the order of the constraints as nearly as it can.
/// `slots` gives each point's slot, and
/// `spare` is a slot that no point has.
pub fn colour<const N: usize>(
    constraints: &[Constraint<N>],
    slots: &[u32],
    spare: u32,
) -> Vec<Batch<N>> {
    let mut batches: Vec<Batch<N>> = Vec::new();
    let mut runs = BTreeMap::new();
    let mut scattered: Vec<(usize, usize)> = Vec::new();
    for constraint in constraints.iter().filter(|constraint| constraint.weight > 0.0) {
        let ends = constraint.points.map(|point| slots[point]);
        let mut begin = |ends| {
            batches.push(Batch { ends, rest: [0.0; LANES], weight: [0.0; LANES] });
            batches.len() - 1
        };
        let lane = ends[0] % LANES as u32;
        let apart = (0..N)
            .all(|i| ends[i] >= lane && (0..i).all(|j| ends[i].abs_diff(ends[j]) >= LANES as u32));
        let (index, lane) = if apart {
            let firsts = ends.map(|slot| slot - lane);
            (
                *runs.entry(firsts).or_insert_with(|| begin(firsts.map(SlotIndices::Run))),
                lane as usize,
            )
        } else {
            let touches = |batch: &Batch<N>| {
                batch.ends.iter().any(|end| matches!(end, SlotIndices::Scattered(taken) if ends.iter().any(|slot| taken.contains(slot))))
            };
            let open = scattered
                .iter()
                .position(|&(index, _)| !touches(&batches[index]))
                .unwrap_or_else(|| {
                    batches.push(Batch {
                        ends: [SlotIndices::Scattered([spare; LANES]); N],
                        rest: [0.0; LANES],
                        weight: [0.0; LANES],
                    });
                    scattered.push((batches.len() - 1, 0));
                    scattered.len() - 1
                });
            let (index, lane) = scattered[open];
            for (end, slot) in batches[index].ends.iter_mut().zip(ends) {
                if let SlotIndices::Scattered(taken) = end {
                    taken[lane] = slot;
                }
            }
            scattered[open].1 += 1;
            scattered.retain(|&(_, used)| used < LANES);
            // Around a point with very many neighbours, ever more batches would be open.
            scattered.drain(..scattered.len().saturating_sub(32));
            (index, lane)
        };
        (batches[index].rest[lane], batches[index].weight[lane]) =
            (constraint.rest, constraint.weight);
    }
    in_dependency_order(batches, spare)
}

/// Moves each batch as early as those that it shares a slot with allow. The result is the same, but
/// neighbours in the list no longer wait for each other, so the processor overlaps them.
fn in_dependency_order<const N: usize>(batches: Vec<Batch<N>>, spare: u32) -> Vec<Batch<N>> {
    let mut busy_until = vec![0; spare as usize + 1];
    let wave = |batch: Batch<N>| {
        let slots = batch.ends.map(|end| match end {
            SlotIndices::Run(first) => std::array::from_fn(|lane| first + lane as u32),
            SlotIndices::Scattered(slots) => slots,
        });
        let slots = || {
            slots.as_flattened().iter().filter(|&&slot| slot != spare).map(|&slot| slot as usize)
        };
        let wave = 1 + slots().map(|slot| busy_until[slot]).max().unwrap_or(0);
        slots().for_each(|slot| busy_until[slot] = wave);
        (wave, batch)
    };
    let mut waves: Vec<(u32, _)> = batches.into_iter().map(wave).collect();
    waves.sort_by_key(|(wave, _)| *wave);
    waves.into_iter().map(|(_, batch)| batch).collect()
}

/// Sorts batches into `count` partitions of `width` slots, each numbered from its own first slot.
/// The list after the last partition's has the seams: the batches that no one partition holds.
pub fn into_partitions<const N: usize>(
    batches: Vec<Batch<N>>,
    count: usize,
    width: usize,
) -> Vec<Vec<Batch<N>>> {
    if count == 1 {
        return vec![batches, Vec::new()];
    }
    let (mut lists, width) = (vec![Vec::new(); count + 1], width as u32);
    let place = |end: SlotIndices| match end {
        SlotIndices::Run(first) if first % width + LANES as u32 <= width => {
            Some((first / width, first % width))
        }
        _ => None,
    };
    for batch in batches {
        let places = batch.ends.map(place);
        match places[0]
            .filter(|first| places.iter().all(|end| end.is_some_and(|end| end.0 == first.0)))
        {
            Some((partition, _)) => {
                let ends = places.map(|end| SlotIndices::Run(end.unwrap_or_default().1));
                lists[partition as usize].push(Batch { ends, ..batch });
            }
            None => lists[count].push(batch),
        }
    }
    lists
}
