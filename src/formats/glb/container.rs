//! The lists of a glTF document, and the binary chunk that its accessors read.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use serde_json::{Map, Value, json};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

/// What a buffer view is bound as.
#[derive(Clone, Copy)]
pub enum Target {
    Vertices = 34962,
    Indices = 34963,
}

pub struct Container {
    root: Map<String, Value>,
    /// The index of each item that was added by [`Self::share`].
    shared: BTreeMap<(&'static str, String), usize>,
    /// The binary chunk is kept on disk, and comes last in the file.
    binary: BufWriter<File>,
    length: u64,
}

impl Container {
    pub fn new() -> io::Result<Self> {
        let asset =
            json!({"version": "2.0", "generator": concat!("motes ", env!("CARGO_PKG_VERSION"))});
        let root = Map::from_iter([("asset".into(), asset)]);
        Ok(Self {
            root,
            shared: BTreeMap::new(),
            binary: BufWriter::new(tempfile::tempfile()?),
            length: 0,
        })
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.root.insert(name.into(), value);
    }

    /// Adds an item to one of the document's lists, and returns its index there.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let items =
            self.root.entry(list).or_insert(json!([])).as_array_mut().expect("it is a list");
        items.push(item);
        items.len() - 1
    }

    /// The same, unless an equal item has been shared.
    pub fn share(&mut self, list: &'static str, item: Value) -> usize {
        let key = (list, item.to_string());
        let index = self.shared.get(&key).copied().unwrap_or_else(|| self.push(list, item));
        *self.shared.entry(key).or_insert(index)
    }

    /// Adds bytes to the binary chunk, and returns their buffer view.
    pub fn view(&mut self, bytes: &[u8], target: Option<Target>) -> io::Result<usize> {
        let mut view = json!({"buffer": 0, "byteOffset": self.length, "byteLength": bytes.len()});
        target.inspect(|&target| view["target"] = json!(target as u32));
        let padded = bytes.len().next_multiple_of(4);
        self.length += padded as u64;
        chunk_length(self.length)?;
        self.binary.write_all(bytes)?;
        self.binary.write_all(&[0; 3][..padded - bytes.len()])?;
        Ok(self.push("bufferViews", view))
    }

    /// Adds rows of one to four numbers, and returns their accessor.
    pub fn floats<const N: usize>(
        &mut self,
        rows: &[[f32; N]],
        target: Option<Target>,
    ) -> io::Result<usize> {
        let bound = |pick: fn(f32, f32) -> f32| -> Vec<_> {
            (0..N).map(|part| rows.iter().map(|row| row[part]).reduce(pick)).collect()
        };
        let accessor = json!({
            "bufferView": self.view(bytemuck::must_cast_slice(rows.as_flattened()), target)?,
            "componentType": FLOAT,
            "type": (["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1]),
            "count": rows.len(),
            "min": bound(f32::min),
            "max": bound(f32::max),
        });
        Ok(self.push("accessors", accessor))
    }

    pub fn indices(&mut self, corners: &[u32]) -> io::Result<usize> {
        let view = self.view(bytemuck::must_cast_slice(corners), Some(Target::Indices))?;
        let accessor = json!({"bufferView": view, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": corners.len()});
        Ok(self.push("accessors", accessor))
    }

    /// An accessor of `count` numbers that are 0, but for a 1 at each of these places.
    pub fn ones(&mut self, places: &[u32], count: usize) -> io::Result<usize> {
        let indices = self.view(bytemuck::must_cast_slice(places), None)?;
        let values = self.view(bytemuck::must_cast_slice(&vec![1.0_f32; places.len()]), None)?;
        let sparse = json!({
            "count": places.len(),
            "indices": {"bufferView": indices, "componentType": UNSIGNED_INT},
            "values": {"bufferView": values},
        });
        Ok(self.push(
            "accessors",
            json!({"componentType": FLOAT, "type": "SCALAR", "count": count, "sparse": sparse}),
        ))
    }

    pub fn write(mut self, file: &mut impl Write) -> io::Result<()> {
        if self.length > 0 {
            self.push("buffers", json!({"byteLength": self.length}));
        }
        let mut text = serde_json::to_vec(&self.root)?;
        text.resize(text.len().next_multiple_of(4), b' ');
        let binary = if self.length > 0 { 8 + self.length } else { 0 };
        let whole = chunk_length(20 + text.len() as u64 + binary)?;
        file.write_all(
            [*b"glTF", 2_u32.to_le_bytes(), whole, chunk_length(text.len() as u64)?, *b"JSON"]
                .as_flattened(),
        )?;
        file.write_all(&text)?;
        if self.length > 0 {
            file.write_all([chunk_length(self.length)?, *b"BIN\0"].as_flattened())?;
        }
        let mut binary = self.binary.into_inner()?;
        binary.rewind()?;
        io::copy(&mut binary, file).map(drop)
    }
}

fn chunk_length(bytes: u64) -> io::Result<[u8; 4]> {
    let too_long = |_| {
        io::Error::other("glTF holds at most 4 GB: export a shorter run, or fewer frames a second")
    };
    u32::try_from(bytes).map(u32::to_le_bytes).map_err(too_long)
}
