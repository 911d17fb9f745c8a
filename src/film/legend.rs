//! What the ids in an image stand for.

use std::collections::BTreeMap;

use glam::UVec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Aovs, Image};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    pub objects: BTreeMap<u32, Label>,
    pub materials: BTreeMap<u32, Label>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub name: Option<String>,
    /// That of the shape, the instance, the array or the material.
    pub entity: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prototype: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    /// The ids of the copies that it is in, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inside: Vec<u32>,
}

impl Legend {
    pub fn extend(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.materials.extend(other.materials);
    }
}

/// One visible id.
#[derive(Serialize)]
struct Entry<'a> {
    id: u32,
    #[serde(flatten)]
    label: Option<&'a Label>,
    pixels: u64,
    /// Left, top, width and height.
    r#box: [u32; 4],
}

#[derive(Serialize)]
pub struct Table<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    instances: Option<Vec<Entry<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    materials: Option<Vec<Entry<'a>>>,
}

impl Image {
    /// The visible `instances` and `materials`, each with its id, name, count of pixels and box. `None` without ids.
    pub fn id_table(&self) -> Option<Value> {
        self.aovs().any(|aov| Aovs::IDS.contains(aov)).then(|| json!(self.table()))
    }

    pub(super) fn table(&self) -> Table<'_> {
        Table {
            instances: self.entries(Aovs::ID, &self.legend.objects),
            materials: self.entries(Aovs::MATERIAL, &self.legend.materials),
        }
    }

    fn entries<'a>(&self, aov: Aovs, labels: &'a BTreeMap<u32, Label>) -> Option<Vec<Entry<'a>>> {
        let mut seen: FxHashMap<u32, (u64, UVec2, UVec2)> = FxHashMap::default();
        for (y, row) in (0..).zip(self.ids(aov)?.chunks(self.width().max(1) as usize)) {
            let mut x = 0;
            for run in row.chunk_by(u32::eq) {
                let (start, end) = (UVec2::new(x, y), UVec2::new(x + run.len() as u32, y + 1));
                let (pixels, low, high) = seen.entry(run[0]).or_insert((0, start, end));
                (*pixels, *low, *high, x) = (*pixels + run.len() as u64, low.min(start), high.max(end), end.x);
            }
        }
        seen.remove(&0);
        let entry = |(id, (pixels, low, high)): (u32, (u64, UVec2, UVec2))| Entry {
            id,
            label: labels.get(&id),
            pixels,
            r#box: [low.x, low.y, high.x - low.x, high.y - low.y],
        };
        let mut entries = Vec::from_iter(seen.into_iter().map(entry));
        entries.sort_unstable_by_key(|entry| entry.id);
        Some(entries)
    }
}
