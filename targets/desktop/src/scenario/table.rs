//! Typed, range-checked values out of TOML tables, with the place of anything refused.

use std::ops::RangeInclusive;

use rubblestep::{Fx, Hardness, Quat, Vec3};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::limits;

/// How alike a word must be to a known one for that to be suggested.
const LIKENESS: f64 = 0.4;

/// What is wrong, at a byte of the text.
pub(super) struct Fault {
    pub offset: usize,
    pub cause: String,
}

pub(super) type Result<T> = std::result::Result<T, Fault>;

/// Where each line of the text ends.
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub fn new(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    /// The line, from 1, that holds a byte.
    pub fn at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|&end| end < offset)
    }
}

/// A sentence on what an unknown word may have been meant as.
pub(crate) fn suggest(word: &str, known: &[&str]) -> String {
    let word: String = word.to_lowercase().chars().take(64).collect();
    let likeness = |known: &&str| {
        let known: String = known.to_lowercase().chars().take(64).collect();
        strsim::normalized_damerau_levenshtein(&word, &known)
    };
    match known
        .iter()
        .copied()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(nearest) if likeness(&nearest) >= LIKENESS => format!("did you mean {nearest:?}?"),
        Some(nearest) if known.len() > 20 => format!("the nearest is {nearest:?}"),
        Some(_) => format!("expected one of {known:?}"),
        None => "there are none".into(),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    entries: &'a DeTable<'a>,
    pub offset: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Table<'a> {
    /// Refuses any key but those known.
    pub fn new(entries: &'a DeTable<'a>, offset: usize, known: &[&str]) -> Result<Self> {
        let unknown = entries
            .keys()
            .filter(|key| !known.contains(&key.get_ref().as_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else {
            return Ok(Self { entries, offset });
        };
        let word = key.get_ref();
        let hint = if super::read::SETTINGS.contains(&word.as_ref()) {
            "it is a setting, and belongs above the first table".into()
        } else {
            suggest(word, known)
        };
        Err(Fault {
            offset: key.span().start,
            cause: format!("unknown key {word:?}; {hint}"),
        })
    }

    pub fn refuse(self, cause: impl Into<String>) -> Fault {
        Fault {
            offset: self.offset,
            cause: cause.into(),
        }
    }

    pub fn value(self, key: &'a str) -> Option<Value<'a>> {
        self.entries.get(key).map(|value| Value { key, value })
    }

    pub fn need(self, key: &'a str) -> Result<Value<'a>> {
        self.value(key)
            .ok_or_else(|| self.refuse(format!("this table needs the key `{key}`")))
    }

    pub fn colour(self) -> Option<Value<'a>> {
        self.value("colour").or(self.value("color"))
    }

    /// Refuses the first of these keys that is there.
    pub fn forbid(self, keys: &[&'a str], complaint: &str) -> Result<()> {
        keys.iter()
            .find_map(|key| self.value(key))
            .map_or(Ok(()), |it| Err(it.refuse(complaint)))
    }

    pub fn get<T>(
        self,
        key: &'a str,
        read: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.value(key).map(read).transpose()
    }

    /// Reads each `[[key]]` table, or a lone `[key]`.
    pub fn each<T>(
        self,
        key: &'a str,
        known: &[&str],
        mut read: impl FnMut(Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Some(value) = self.value(key) else {
            return Ok(Vec::new());
        };
        let items = value.items().unwrap_or_else(|| vec![value]);
        items
            .into_iter()
            .map(|item| read(item.table(known)?))
            .collect()
    }
}

impl<'a> Value<'a> {
    pub fn refuse(self, complaint: &str) -> Fault {
        Fault {
            offset: self.value.span().start,
            cause: format!("`{}` {complaint}", self.key),
        }
    }

    fn mistyped(self, wanted: &str) -> Fault {
        self.refuse(&format!(
            "must be {wanted}, not this {}",
            self.value.get_ref().type_str()
        ))
    }

    pub fn table(self, known: &[&str]) -> Result<Table<'a>> {
        let entries = self
            .value
            .get_ref()
            .as_table()
            .ok_or_else(|| self.mistyped("a table"))?;
        Table::new(entries, self.value.span().start, known)
    }

    fn items(self) -> Option<Vec<Self>> {
        Some(
            self.value
                .get_ref()
                .as_array()?
                .iter()
                .map(|value| Self { value, ..self })
                .collect(),
        )
    }

    pub fn is_list(self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn list<T, const N: usize>(self, read: impl Fn(Self) -> Result<T>) -> Result<[T; N]> {
        let items = self
            .items()
            .ok_or_else(|| self.mistyped(&format!("a list of {N} numbers")))?;
        let values: Vec<T> = items.into_iter().map(read).collect::<Result<_>>()?;
        let count = values.len();
        values
            .try_into()
            .map_err(|_| self.refuse(&format!("must hold {N} numbers, not {count}")))
    }

    pub fn flag(self) -> Result<bool> {
        self.value
            .get_ref()
            .as_bool()
            .ok_or_else(|| self.mistyped("true or false"))
    }

    pub fn text(self) -> Result<&'a str> {
        self.value
            .get_ref()
            .as_str()
            .ok_or_else(|| self.mistyped("text in quotes"))
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.text()?;
        let found = choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.refuse(&format!("cannot be {word:?}; {}", suggest(word, &names)))
        })
    }

    fn integer(self) -> Option<i128> {
        let integer = self.value.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    fn real(self) -> Result<f64> {
        let real = match self.value.get_ref() {
            DeValue::Integer(_) => Some(self.integer().map_or(f64::INFINITY, |whole| whole as f64)),
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => None,
        };
        real.ok_or_else(|| self.mistyped("a number"))
    }

    fn out_of_range<T: std::fmt::Display>(self, found: f64, range: RangeInclusive<T>) -> Fault {
        let (low, high) = range.into_inner();
        let found = if found.abs() < 1e15 {
            found.to_string()
        } else {
            format!("{found:e}")
        };
        self.refuse(&format!(
            "is {found}, outside its limits of {low} to {high}"
        ))
    }

    pub fn number(self, range: RangeInclusive<f64>) -> Result<Fx> {
        let real = self.real()?;
        if range.contains(&real) {
            Ok(Fx::from_f64(real))
        } else {
            Err(self.out_of_range(real, range))
        }
    }

    /// 6 and 6.0 alike.
    pub fn whole<T>(self, range: RangeInclusive<T>) -> Result<T>
    where
        T: TryFrom<i128> + PartialOrd + std::fmt::Display,
    {
        let real = self.real()?;
        if real.fract() != 0.0 {
            return Err(self.refuse(&format!("must be a whole number, not {real}")));
        }
        let whole = T::try_from(self.integer().unwrap_or(real as i128)).ok();
        whole
            .filter(|whole| range.contains(whole))
            .ok_or_else(|| self.out_of_range(real, range))
    }

    /// Three numbers, each within ± `most`.
    pub fn vector(self, most: f64) -> Result<Vec3> {
        self.list(|item| item.number(-most..=most))
            .map(Vec3::from_array)
    }

    /// "#rrggbb", or three numbers up to 255. Either way it is opaque.
    pub fn colour(self) -> Result<[u8; 4]> {
        if self.is_list() {
            let [r, g, b] = self.list(|item| item.whole(0..=255))?;
            return Ok([r, g, b, 255]);
        }
        let digits = self
            .text()?
            .strip_prefix('#')
            .filter(|digits| digits.len() == 6);
        let rgb = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let rgb = rgb.ok_or_else(|| self.refuse("must be \"#rrggbb\" or [red, green, blue]"))?;
        Ok((rgb << 8 | 255).to_be_bytes())
    }

    /// Degrees about x, then y, then z.
    pub fn turn(self) -> Result<Quat> {
        let radians = self.vector(360.0)? * Fx::PI / Fx::from_int(180);
        let about = |axis: Vec3| Quat::from_axis_angle(axis, radians.dot(axis));
        Ok((about(Vec3::Z) * about(Vec3::Y) * about(Vec3::X))
            .normalize()
            .unwrap_or_default())
    }

    pub fn hardness(self) -> Result<Hardness> {
        let names = ["soft", "medium", "hard", "unbreakable"];
        self.choice(&[0, 1, 2, 3].map(|index| (names[index], Hardness::ALL[index])))
    }

    pub fn point(self) -> Result<Vec3> {
        self.vector(limits::REACH)
    }
}
