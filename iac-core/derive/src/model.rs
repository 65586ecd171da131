//! The annotated struct, read and checked.

use quote::format_ident;
use syn::ext::IdentExt;
use syn::{Attribute, DeriveInput, Error, Expr, Ident, LitStr, Result, Type, Visibility};

/// The attributes that are a bare word and a flag of the same name.
const FLAG_WORDS: [&str; 12] = [
    "output",
    "computed",
    "replace",
    "parent",
    "restart",
    "write_only",
    "create_only",
    "sensitive",
    "unordered",
    "identity",
    "key",
    "kept",
];
const OTHER_WORDS: [&str; 3] = ["nullable", "json", "block"];

pub struct Block {
    pub name: Ident,
    pub visibility: Visibility,
    pub fields: Vec<Field>,
}

pub enum Kind {
    Plain,
    Optional,
    Block,
    Members { each: Ident },
}

pub struct Field {
    pub ident: Ident,
    pub docs: Vec<Attribute>,
    /// The type without its `Option` or, for a keyed list, its `Vec`.
    pub inner: Type,
    pub kind: Kind,
    pub default: Option<Expr>,
    pub unit: Option<LitStr>,
    words: Vec<String>,
}

impl Block {
    pub fn parse(input: &DeriveInput) -> Result<Self> {
        let syn::Data::Struct(syn::DataStruct { fields: syn::Fields::Named(fields), .. }) =
            &input.data
        else {
            return Err(Error::new_spanned(
                &input.ident,
                "Schema needs a struct with named fields",
            ));
        };
        if !input.generics.params.is_empty() {
            return Err(Error::new_spanned(&input.generics, "a Schema struct cannot be generic"));
        }
        let fields: Vec<Field> = fields.named.iter().map(Field::parse).collect::<Result<_>>()?;
        if let Some(second) = fields.iter().filter(|field| field.has("key")).nth(1) {
            return Err(Error::new_spanned(&second.ident, "only one field can be the `key`"));
        }
        Ok(Self { name: input.ident.clone(), visibility: input.vis.clone(), fields })
    }

    /// The name of a generated type, such as `VmBuilder`.
    pub fn companion(&self, suffix: &str) -> Ident {
        format_ident!("{}{suffix}", self.name)
    }
}

impl Field {
    fn parse(source: &syn::Field) -> Result<Self> {
        let ident = source.ident.clone().ok_or_else(|| Error::new_spanned(source, "name it"))?;
        let (mut words, mut default, mut unit, mut each) = (Vec::new(), None, None, None);
        for attribute in source.attrs.iter().filter(|attribute| attribute.path().is_ident("iac")) {
            attribute.parse_nested_meta(|meta| {
                match meta.path.require_ident()?.to_string().as_str() {
                    "default" => default = Some(meta.value()?.parse()?),
                    "unit" => unit = Some(meta.value()?.parse()?),
                    "each" => each = Some(meta.value()?.parse::<LitStr>()?.parse()?),
                    word if FLAG_WORDS.contains(&word) || OTHER_WORDS.contains(&word) => {
                        words.push(word.to_owned());
                    }
                    word => {
                        let known = [FLAG_WORDS.as_slice(), &OTHER_WORDS].concat().join(", ");
                        return Err(meta.error(format!(
                            "unknown attribute `{word}`; the choices are {known}, default, unit, each"
                        )));
                    }
                }
                Ok(())
            })?;
        }

        let needs = |text: &str| Error::new_spanned(&source.ty, text);
        let is_block = words.iter().any(|word| word == "block");
        let (kind, inner) = match (each, argument_of("Option", &source.ty)) {
            (Some(each), _) => {
                let member = argument_of("Vec", &source.ty);
                (Kind::Members { each }, member.ok_or_else(|| needs("`each` needs a `Vec`"))?)
            }
            (None, Some(inner)) if is_block => (Kind::Block, inner),
            (None, None) if is_block => return Err(needs("`block` needs an `Option`")),
            (None, Some(inner)) => (Kind::Optional, inner),
            (None, None) => (Kind::Plain, &source.ty),
        };
        let docs = source.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        let docs = docs.cloned().collect();
        let field = Self { ident, docs, inner: inner.clone(), kind, default, unit, words };
        field.conflict().map_or(Ok(()), |text| Err(Error::new_spanned(&field.ident, text)))?;
        Ok(field)
    }

    fn conflict(&self) -> Option<&'static str> {
        let is_optional = matches!(self.kind, Kind::Optional);
        let is_leaf = is_optional || matches!(self.kind, Kind::Plain);
        let any = |words: &[&str]| words.iter().any(|word| self.has(word));
        let leaf_words = ["write_only", "create_only", "sensitive", "unordered", "identity", "key"];
        if self.has("computed") && !is_optional {
            Some("`computed` needs an `Option`, which is `None` until the platform has chosen")
        } else if self.has("output") && (self.default.is_some() || any(&["computed", "write_only"]))
        {
            Some("an `output` cannot be set, so it takes no `default`, `computed` or `write_only`")
        } else if self.has("nullable") && !(is_optional && any(&["output", "computed"])) {
            Some("`nullable` needs an `Option` that is `output` or `computed`")
        } else if self.has("kept") && !(self.has("output") && is_secret(&self.inner)) {
            Some("`kept` needs an `output` that is a `Secret`")
        } else if !is_leaf && (any(&leaf_words) || self.default.is_some()) {
            Some("put this attribute on the fields inside the block")
        } else if self.has("sensitive") && any(&["key", "identity"]) {
            Some("a field that names the object is stored in clear, so it cannot be `sensitive`")
        } else {
            None
        }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|given| given == word)
    }

    pub fn name(&self) -> String {
        self.ident.unraw().to_string()
    }

    /// Whether the builder must be given this field.
    pub fn is_required(&self) -> bool {
        matches!(self.kind, Kind::Plain) && !self.has("output") && self.default.is_none()
    }

    /// Whether a reference to this field may have no value.
    pub fn refers_to_option(&self) -> bool {
        let is_filled = (self.has("output") || self.has("computed")) && !self.has("nullable");
        matches!(self.kind, Kind::Optional) && !is_filled
    }

    /// The names of the constants in `flags` that hold for this field.
    pub fn flags(&self) -> Vec<Ident> {
        let implied = [
            (self.is_required(), "required"),
            (self.has("parent"), "replace"),
            (self.has("create_only"), "write_only"),
        ];
        let given = FLAG_WORDS.map(|word| (self.has(word), word));
        let holding = given.into_iter().chain(implied).filter(|(holds, _)| *holds);
        let mut words: Vec<&str> = holding.map(|(_, word)| word).collect();
        words.sort_unstable();
        words.dedup();
        words.into_iter().map(|word| format_ident!("{}", word.to_uppercase())).collect()
    }
}

fn is_secret(ty: &Type) -> bool {
    let Type::Path(path) = ty else { return false };
    path.path.segments.last().is_some_and(|segment| segment.ident == "Secret")
}

fn argument_of<'a>(wrapper: &str, ty: &'a Type) -> Option<&'a Type> {
    let Type::Path(path) = ty else { return None };
    let segment = path.path.segments.last().filter(|segment| segment.ident == wrapper)?;
    let syn::PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    match arguments.args.first()? {
        syn::GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}
