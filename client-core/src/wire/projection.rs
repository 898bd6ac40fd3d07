//! The ways in which a picture shows a fluid of three dimensions.

use serde::{Deserialize, Deserializer, Serialize, de};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Projection {
    /// One plane of nodes, which is the whole of a fluid of fewer dimensions.
    #[default]
    Slice,
    /// The density integrated along an axis.
    Column,
    Volume,
}

/// The axis along which a slice or a column is seen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    X,
    Y,
    #[default]
    Z,
}

impl<'de> Deserialize<'de> for Projection {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Projection, D::Error> {
        let all = [Projection::Slice, Projection::Column, Projection::Volume];
        by_name(deserializer, &["slice", "column", "volume"], all)
    }
}

impl<'de> Deserialize<'de> for Axis {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Axis, D::Error> {
        by_name(deserializer, &["x", "y", "z"], [Axis::X, Axis::Y, Axis::Z])
    }
}

/// From its name alone: the derived form would take an index or a map too.
fn by_name<'de, D: Deserializer<'de>, T: Copy, const N: usize>(
    deserializer: D,
    names: &'static [&'static str; N],
    values: [T; N],
) -> Result<T, D::Error> {
    let name = String::deserialize(deserializer)?;
    let index = names.iter().position(|known| *known == name);
    index.map(|index| values[index]).ok_or_else(|| de::Error::unknown_variant(&name, names))
}
