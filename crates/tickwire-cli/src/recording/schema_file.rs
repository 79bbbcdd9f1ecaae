//! Reads a schema from TOML.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::source::Source;
use super::spec::{ComponentSpec, FieldSpec, Kind, MAX_STEPS, RESERVED_PREFIX, RelationSpec, Spec};

const MAX_FILE_MIB: u64 = 1;
/// The second adds `type`, and the third `[[rate]]` and `[[quaternion]]`.
const FORMAT_VERSIONS: [f64; 3] = [1.0, 2.0, 3.0];
const EXAMPLE: &str = "`[Position]` and under it `x = { step = 0.01 }`";

type Key<'a> = Spanned<DeString<'a>>;
type Item<'a> = Spanned<DeValue<'a>>;

pub fn read(path: &Path) -> Result<Spec> {
    let mut source = Source::open(path)?;
    let text = tickwire_table::read_text(source.bytes()?, MAX_FILE_MIB);
    let text = text.with_context(|| format!("cannot read the schema {}", source.name))?;
    // The fence of a block copied from a document is blanked, which keeps lines' numbers.
    let lines = text.lines().map(|line| if line.starts_with("```") { "" } else { line });
    SchemaFile { name: &source.name, text: &lines.collect::<Vec<_>>().join("\n") }.parse()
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
        let mut spec =
            Spec { origin: self.name.to_owned(), components: Vec::new(), relations: Vec::new() };
        let mut lists = Vec::new();
        for (key, item) in table.get_ref() {
            match number(item).filter(|_| key.get_ref() == "version") {
                Some(version) if FORMAT_VERSIONS.contains(&version) => {}
                Some(version) => {
                    let cause = format!("schema version {version} needs a newer tickwire");
                    return Err(self.error(key.span(), cause));
                }
                None if key.get_ref() == "version" && !item.get_ref().is_table() => {
                    return Err(self.error(key.span(), "`version` must be the number 1, 2 or 3"));
                }
                None if item.get_ref().is_array() && relation_keys(key).is_some() => {
                    lists.push((key, item))
                }
                None => spec.components.push(self.component(key, item)?),
            }
        }
        spec.components.retain(|component| !component.fields.is_empty());
        if !spec.has_columns() {
            bail!("{} lists no columns; a schema has tables such as {EXAMPLE}", self.name);
        }
        for (key, list) in lists {
            for item in list.get_ref().as_array().into_iter().flatten() {
                spec.relations.push(self.relation(key, item, &spec)?);
            }
        }
        Ok(spec)
    }

    fn relation(&self, heading: &Key, item: &Item, spec: &Spec) -> Result<RelationSpec> {
        let keys = relation_keys(heading).unwrap_or_default();
        let takes = format!("`[[{heading}]]` takes `{}`", keys.join("`, `"));
        let mut values = [None; 3];
        for (key, value) in item.get_ref().as_table().into_iter().flatten() {
            let at = keys.iter().position(|known| key.get_ref().eq_ignore_ascii_case(known));
            let unknown = || self.error(key.span(), format!("{takes}, and not `{key}`"));
            values[at.ok_or_else(unknown)?] = Some(value);
        }
        let value = |at: usize| {
            let missing = || self.error(item.span(), format!("{takes}, and lacks `{}`", keys[at]));
            values[at].ok_or_else(missing)
        };
        let columns = self.columns(value(0)?, spec)?;
        if keys.len() == 1 {
            return Ok(RelationSpec { columns, rates: Vec::new(), scale: 0.0 });
        }
        let (of, scale) = (self.columns(value(1)?, spec)?, value(2)?);
        let wrong = || self.error(scale.span(), "`scale` must be a number other than zero");
        let scale = number(scale).filter(|it| it.is_normal()).ok_or_else(wrong)?;
        Ok(RelationSpec { columns: of, rates: columns, scale })
    }

    /// One name or a list of them, each as the schema's components spell it.
    fn columns(&self, item: &Item, spec: &Spec) -> Result<Vec<String>> {
        let list = item.get_ref().as_array().filter(|list| !list.is_empty());
        let column = |item: &Item| {
            let Some(name) = item.get_ref().as_str().map(str::trim) else {
                return Err(self.error(item.span(), "expected columns, as in `[\"x\", \"y\"]`"));
            };
            let unknown =
                || self.error(item.span(), format!("no component has the column `{name}`"));
            let field = spec.position(name).and_then(|at| spec.fields().nth(at));
            field.map(|field| field.name.clone()).ok_or_else(unknown)
        };
        list.map_or(std::slice::from_ref(item), |list| list).iter().map(column).collect()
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
        if relation_keys(key).is_some() && table.values().any(|it| it.get_ref().is_array()) {
            return Err(self.error(key.span(), format!("write `[[{name}]]`, with two brackets")));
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
        let mut typed = None;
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
                "type" => match value.get_ref().as_str().map(str::to_lowercase).as_deref() {
                    Some("text") => typed = Some(Kind::Text),
                    Some("bool") => typed = Some(Kind::Bool),
                    _ => return Err(wrong("\"text\" or \"bool\"; a number needs none")),
                },
                _ => {
                    let known = "the keys are `step`, `wrap`, `tolerance`, `exact` and `type`";
                    let cause = format!("`{name}` has the unknown key `{option}`; {known}");
                    return Err(self.error(option.span(), cause));
                }
            }
        }
        let kind = match typed {
            Some(_) if options.len() > 1 => Err("has a `type`, so it takes no other key"),
            Some(kind) => Ok(kind),
            None => kind(step, wrap, exact),
        };
        let kind = kind.map_err(|cause| self.error(key.span(), format!("`{name}` {cause}")))?;
        Ok(FieldSpec { name, kind, tolerance, line: self.line(key.span()) })
    }
}

/// The keys under a heading that stands for a relation.
fn relation_keys(heading: &Key) -> Option<&'static [&'static str]> {
    match heading.get_ref().to_lowercase().as_str() {
        "rate" => Some(&["columns", "of", "scale"]),
        "quaternion" => Some(&["columns"]),
        _ => None,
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
