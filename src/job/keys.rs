//! Jobs as JSON. Each key becomes the flag of its name, so there is one parser for both.

use std::path::Path;

use clap::{Args, Command, FromArgMatches};
use serde_json::Value;

use super::Job;
use crate::error::ensure;
use crate::formats::Source;
use crate::{Error, Result};

/// A line of a job list.
#[derive(Debug)]
pub struct Listed {
    /// Counted from 1.
    pub line: usize,
    /// Its keys, or why it is not JSON.
    pub job: Result<Value>,
}

/// Reads a file with a job on each line that is not blank and does not start with `#`.
pub fn read_list(path: impl AsRef<Path>) -> Result<Vec<Listed>> {
    let source = Source::open(path.as_ref())?;
    let (mut start, mut listed) = (source.text_start(), Vec::new());
    for (line, text) in (1..).zip(source.bytes()[start..].split_inclusive(|&byte| byte == b'\n')) {
        if !matches!(text.trim_ascii_start(), [] | [b'#', ..]) {
            let parsed = serde_json::from_slice(text.trim_ascii_end());
            listed.push(Listed { line, job: parsed.map_err(|error| source.json_error(start, line, &error)) });
        }
        start += text.len();
    }
    Ok(listed)
}

impl Job {
    /// From an object whose keys are the flags of `kadray render`, with `-` or `_`, and `scene`. An `id` is
    /// the caller's own, and is ignored.
    ///
    /// A list stands for values with commas between them, or for a size. `null` and `false` leave a flag out.
    /// `cameras` is the name of a file, what such a file holds, or its list of frames.
    pub fn from_json(json: &Value) -> Result<Self> {
        let keys =
            json.as_object().ok_or_else(|| invalid("a job must be an object, such as {\"scene\": \"a.glb\"}"))?;
        let scene = keys.get("scene").and_then(Value::as_str).ok_or_else(|| invalid("a job needs a \"scene\""))?;
        let (mut arguments, mut inline_cameras) = (Vec::new(), None);
        for (key, value) in keys.iter().filter(|(key, _)| *key != "scene" && *key != "id") {
            let flag = format!("--{}", key.replace('_', "-"));
            ensure!(!key.is_empty() && !key.contains('='), "{key:?} is not a key of a job");
            match value {
                Value::Null | Value::Bool(false) => {}
                Value::Bool(true) => arguments.push(flag),
                Value::String(text) if text == "false" => {}
                Value::String(text) if text == "true" => arguments.push(flag),
                Value::Array(_) | Value::Object(_) if key == "cameras" => {
                    inline_cameras = Some(value.clone());
                    arguments.push(format!("{flag}=inline"));
                }
                Value::Array(items) if items.is_empty() => {}
                value => arguments.push(format!("{flag}={}", text_of(key, value))),
            }
        }
        arguments.extend(["--".into(), scene.into()]);
        let command = Self::augment_args(Command::new("job").no_binary_name(true).disable_help_flag(true));
        let parsed = command.try_get_matches_from(arguments).and_then(|matches| Self::from_arg_matches(&matches));
        let mut job = parsed.map_err(|error| invalid(&one_line(&error)))?;
        job.series.cameras.take_if(|_| inline_cameras.is_some());
        job.series.inline_cameras = inline_cameras;
        Ok(job)
    }
}

fn text_of(key: &str, value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let separator = match key {
                "size" | "hemisphere" => "x",
                "frames" => "-",
                "shard" => "/",
                _ => ",",
            };
            Vec::from_iter(items.iter().map(|item| text_of(key, item))).join(separator)
        }
        // Spreadsheets and data frames write whole numbers as 16.0.
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// Without the advice that fits only a command line.
fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines =
        text.lines().map(str::trim).take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with("tip: to pass"));
    Vec::from_iter(lines).join(" ").trim_start_matches("error: ").replace("argument", "key").replace("'--", "'")
}

fn invalid(message: &str) -> Error {
    Error::Invalid(message.into())
}
