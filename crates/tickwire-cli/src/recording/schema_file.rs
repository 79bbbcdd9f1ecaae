//! Reads a schema from TOML.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::spec::{ComponentSpec, FieldSpec, Kind, MAX_STEPS, RESERVED_PREFIX, Spec};
use super::text::{Source, to_text};

const MAX_FILE_BYTES: usize = 1 << 20;
const FORMAT_VERSION: f64 = 1.0;
const EXAMPLE: &str = "`[Position]` and under it `x = { step = 0.01 }`";

type Key<'a> = Spanned<DeString<'a>>;
type Item<'a> = Spanned<DeValue<'a>>;

pub fn read(path: &Path) -> Result<Spec> {
    let mut lines = Source::new(path)?.lines()?;
    let (mut text, mut line) = (String::new(), Vec::new());
    while lines.next(&mut line)? {
        // The fence of a block copied from a document is blanked, which keeps lines' numbers.
        if !line.starts_with(b"```") {
            text += &to_text(&line);
        }
        text.push('\n');
        if text.len() > MAX_FILE_BYTES {
            bail!("{} is larger than the limit of 1 MiB for a schema", lines.name);
        }
    }
    SchemaFile { name: &lines.name, text: &text }.parse()
}

struct SchemaFile<'a> {
    name: &'a str,
    text: &'a str,
}

impl SchemaFile<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count()
    }

    fn error(&self, span: Range<usize>, cause: impl Display) -> Error {
        anyhow!("{}, line {}: {cause}", self.name, self.line(span))
    }

    fn parse(&self) -> Result<Spec> {
        let table = DeTable::parse(self.text).map_err(|error| {
            let cause = format!("this is not valid TOML: {}", error.message());
            self.error(error.span().unwrap_or(0..0), cause)
        })?;
        let mut spec = Spec { origin: self.name.to_owned(), components: Vec::new() };
        for (key, item) in table.get_ref() {
            match number(item).filter(|_| key.get_ref() == "version") {
                Some(FORMAT_VERSION) => {}
                Some(version) => {
                    let cause = format!("schema version {version} needs a newer tickwire");
                    return Err(self.error(key.span(), cause));
                }
                None => spec.components.push(self.component(key, item)?),
            }
        }
        spec.components.retain(|component| !component.fields.is_empty());
        if spec.components.is_empty() {
            bail!("{} lists no columns; a schema has tables such as {EXAMPLE}", self.name);
        }
        Ok(spec)
    }

    fn component(&self, key: &Key, item: &Item) -> Result<ComponentSpec> {
        let name = key.get_ref().to_string();
        let Some(table) = item.get_ref().as_table() else {
            let cause = format!("`{name}` is not a component; write tables such as {EXAMPLE}");
            return Err(self.error(key.span(), cause));
        };
        if name.starts_with(RESERVED_PREFIX) {
            let cause = format!("names that start with `{RESERVED_PREFIX}` are reserved");
            return Err(self.error(key.span(), cause));
        }
        let fields = table.iter().map(|(key, item)| self.field(key, item));
        Ok(ComponentSpec { name, fields: fields.collect::<Result<_>>()? })
    }

    fn field(&self, key: &Key, item: &Item) -> Result<FieldSpec> {
        let name = key.get_ref().trim().to_owned();
        let Some(options) = item.get_ref().as_table() else {
            let cause = format!(
                "`{name}` needs a table, as in `{name} = {{ step = 0.01 }}` or `{name} = {{}}`, \
                 under a heading such as `[Position]`"
            );
            return Err(self.error(key.span(), cause));
        };
        let (mut step, mut wrap, mut tolerance, mut exact) = (None, None, None, false);
        for (option, value) in options {
            let wrong = |wanted: &str| {
                self.error(option.span(), format!("`{option}` of `{name}` must be {wanted}"))
            };
            let positive = number(value).filter(|number| number.is_normal() && *number > 0.0);
            let positive = positive.ok_or_else(|| wrong("a number above zero"));
            match option.get_ref().to_lowercase().as_str() {
                "step" => step = Some(positive?),
                "wrap" => wrap = Some(positive?),
                "tolerance" => tolerance = Some(positive?),
                "exact" => {
                    exact = value.get_ref().as_bool().ok_or_else(|| wrong("true or false"))?
                }
                _ => {
                    let known = "the keys are `step`, `wrap`, `tolerance` and `exact`";
                    let cause = format!("`{name}` has the unknown key `{option}`; {known}");
                    return Err(self.error(option.span(), cause));
                }
            }
        }
        let kind = kind(step, wrap, exact)
            .map_err(|cause| self.error(key.span(), format!("`{name}` {cause}")))?;
        Ok(FieldSpec { name, kind, tolerance, line: self.line(key.span()) })
    }
}

fn kind(step: Option<f64>, wrap: Option<f64>, exact: bool) -> Result<Kind, &'static str> {
    match (step, wrap) {
        (None, None) if exact => Ok(Kind::Exact),
        _ if exact => Err("is exact, so it takes neither `step` nor `wrap`"),
        (_, Some(wrap)) if !(2.0..=MAX_STEPS).contains(&(wrap / step.unwrap_or(1.0))) => {
            Err("must have from 2 to 2^48 steps in its `wrap`; change its `step`")
        }
        (None, Some(wrap)) if wrap.fract() != 0.0 => {
            Err("has a `wrap` that is not a whole number, so it needs a `step` too")
        }
        (None, wrap) => Ok(Kind::Integer { wrap: wrap.map(|wrap| wrap as i64) }),
        (Some(step), wrap) => Ok(Kind::Stepped { step, wrap }),
    }
}

fn number(item: &Item) -> Option<f64> {
    match item.get_ref() {
        DeValue::Float(float) => float.as_str().parse().ok(),
        DeValue::Integer(integer) => {
            i64::from_str_radix(integer.as_str(), integer.radix()).ok().map(|whole| whole as f64)
        }
        _ => None,
    }
}
