//! Functions that encode, decode and hash.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::in_argument;
use super::{Args, Function, Outcome, text, yamlencode};
use crate::inputs::formats::json::{self, Scalars};
use crate::inputs::hcl::operators::sorted;
use crate::inputs::node::{Kind, Node, Place};
use crate::inputs::report::Report;

pub(super) const FUNCTIONS: &[Function] = &[
    ("base64decode", 1..=1, base64decode),
    ("base64encode", 1..=1, |args| Ok(text(BASE64.encode(&*args.text(0)?)))),
    ("base64sha256", 1..=1, |args| Ok(text(BASE64.encode(Sha256::digest(&*args.text(0)?))))),
    ("base64sha512", 1..=1, |args| Ok(text(BASE64.encode(Sha512::digest(&*args.text(0)?))))),
    ("jsondecode", 1..=1, jsondecode),
    ("jsonencode", 1..=1, |args| Ok(text(json(&args.0[0])))),
    ("md5", 1..=1, |args| Ok(text(hex::encode(Md5::digest(&*args.text(0)?))))),
    ("sha1", 1..=1, |args| Ok(text(hex::encode(Sha1::digest(&*args.text(0)?))))),
    ("sha256", 1..=1, |args| Ok(text(hex::encode(Sha256::digest(&*args.text(0)?))))),
    ("sha512", 1..=1, |args| Ok(text(hex::encode(Sha512::digest(&*args.text(0)?))))),
    ("textencodebase64", 2..=2, textencodebase64),
    ("urlencode", 1..=1, urlencode),
    #[cfg(feature = "yaml")]
    ("yamldecode", 1..=1, super::yamldecode::decode),
    ("yamlencode", 1..=1, |args| Ok(text(yamlencode::encode(&args.0[0])))),
];

fn base64decode(args: Args<'_>) -> Outcome {
    let bytes = BASE64
        .decode(args.text(0)?.replace(['\r', '\n'], ""))
        .map_err(|_| "the text is not Base64")?;
    Ok(text(String::from_utf8(bytes).map_err(|_| "the decoded bytes are not UTF-8")?))
}

fn textencodebase64(args: Args<'_>) -> Outcome {
    let plain = args.text(0)?;
    let bytes: Vec<u8> = match args.text(1)?.to_ascii_uppercase().as_str() {
        "UTF-8" => plain.bytes().collect(),
        "UTF-16LE" => plain.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => plain.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => return Err("the encoding must be UTF-8, UTF-16LE or UTF-16BE".to_owned()),
    };
    Ok(text(BASE64.encode(bytes)))
}

fn urlencode(args: Args<'_>) -> Outcome {
    let encoded: String = url::form_urlencoded::byte_serialize(args.text(0)?.as_bytes()).collect();
    // Go and the URL standard differ over these two.
    Ok(text(encoded.replace('*', "%2A").replace("%7E", "~")))
}

fn jsondecode(args: Args<'_>) -> Outcome {
    // A repeated key is only reported, and the last wins, as in Terraform.
    json::parse(&args.text(0)?, Scalars::AsTerraform, Place::default(), &mut Report::default())
        .map_err(in_argument)
}

/// JSON as Terraform writes it: compact, with sorted keys, and safe inside HTML.
pub(super) fn json(value: &Node) -> String {
    let mut output = String::new();
    write_json(value, &mut output);
    output
}

fn write_json(value: &Node, output: &mut String) {
    match &value.kind {
        Kind::Text(text) => output.push_str(&json_string(text)),
        Kind::List(list) => {
            output.push('[');
            for (index, item) in list.items.iter().enumerate() {
                output.push_str(if index == 0 { "" } else { "," });
                write_json(item, output);
            }
            output.push(']');
        }
        Kind::Map(map) => {
            output.push('{');
            for (index, (key, item)) in sorted(&map.items).into_iter().enumerate() {
                output.extend([if index == 0 { "" } else { "," }, &json_string(key), ":"]);
                write_json(item, output);
            }
            output.push('}');
        }
        _ => output.push_str(value.to_text().as_deref().unwrap_or("null")),
    }
}

pub(super) fn json_string(text: &str) -> String {
    let mut output = String::with_capacity(text.len() + 2);
    for c in serde_json::Value::from(text).to_string().chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => output += &format!("\\u{:04x}", c as u32),
            _ => output.push(c),
        }
    }
    output
}
