//! The builder, with one type parameter for each required field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use crate::model::{Block, Field, Kind};

pub fn expand(block: &Block) -> TokenStream {
    let Block { name, visibility, fields } = block;
    let builder = block.companion("Builder");
    let required: Vec<&Field> = fields.iter().filter(|field| field.is_required()).collect();
    let parameters: Vec<Ident> = required.iter().map(|field| parameter(field)).collect();
    let missing = required.iter().map(|_| quote!(::iac_core::Missing));
    let checks = required.iter().map(|field| check(block, field));
    let module = format_ident!("__{}_needs", name.to_string().to_lowercase());
    let inputs = || fields.iter().enumerate().filter(|(_, field)| !field.has("output"));
    let setters = inputs().map(|(index, field)| setter(block, &parameters, index, field));
    let defaults = inputs().filter_map(|(index, Field { default, inner, .. })| {
        let default = default.as_ref()?;
        Some(quote!(.required(#index, ::iac_core::Value::<#inner>::new(#default))))
    });
    let builder_doc = format!("Declares a [`{name}`]. Start with [`{name}::builder`].");
    quote! {
        #[doc = #builder_doc]
        #[derive(Clone, Debug)]
        #[must_use]
        #visibility struct #builder<#(#parameters = ::iac_core::Set),*>(
            ::iac_core::__private::Config,
            ::core::marker::PhantomData<(#(#parameters,)*)>,
        );

        #[allow(dead_code)]
        impl #name {
            /// Starts a declaration.
            #visibility fn builder() -> #builder<#(#missing),*> {
                let config = ::iac_core::__private::Config::new(<Self as ::iac_core::backend::Schema>::SPEC);
                #builder(config #(#defaults)*, ::core::marker::PhantomData)
            }
        }

        #[allow(dead_code, clippy::wrong_self_convention)]
        impl<#(#parameters),*> #builder<#(#parameters),*> { #(#setters)* }

        #[doc(hidden)]
        #[allow(unreachable_pub)]
        mod #module { #(#checks)* }

        impl<#(#parameters: #module::#parameters),*> ::iac_core::Builder for #builder<#(#parameters),*> {
            type Of = #name;

            fn into_config(self) -> ::iac_core::__private::Config {
                self.0
            }
        }
    }
}

/// `HasNodeName` for `node_name`. The prefix keeps it from hiding a type of the same name.
fn parameter(field: &Field) -> Ident {
    let mut camel = String::from("Has");
    for word in field.name().split('_') {
        let mut letters = word.chars();
        camel.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    format_ident!("{camel}")
}

/// A trait for each required field, so that the compiler's message can name it.
fn check(block: &Block, field: &Field) -> TokenStream {
    let check = parameter(field);
    let message = format!("this `{}` lacks its required field `{}`", block.name, field.name());
    let label = format!("add `.{}(..)` to this builder", field.name());
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = #label)]
        pub trait #check {}
        impl #check for ::iac_core::Set {}
    }
}

fn setter(block: &Block, parameters: &[Ident], index: usize, field: &Field) -> TokenStream {
    let Field { ident, docs, inner, .. } = field;
    let (builder, visibility) = (block.companion("Builder"), &block.visibility);
    let own = parameter(field);
    let next =
        parameters.iter().map(|p| if *p == own { quote!(::iac_core::Set) } else { quote!(#p) });
    let nested = quote!(impl ::iac_core::Builder<Of = #inner>);
    let config = quote!(::iac_core::Builder::into_config(value));
    let (accepted, call) = match field.kind {
        Kind::Plain | Kind::Optional if field.has("json") => (
            quote!(impl ::iac_core::IntoJson),
            quote!(required(#index, ::iac_core::IntoJson::into_json(value))),
        ),
        Kind::Plain => (
            quote!(impl ::iac_core::IntoValue<#inner>),
            quote!(required::<#inner>(#index, value.into_value())),
        ),
        Kind::Optional => (
            quote!(impl ::iac_core::IntoOptional<#inner>),
            quote!(optional::<#inner>(#index, value.into_optional())),
        ),
        Kind::Block => (nested, quote!(block(#index, #config))),
        Kind::Members { ref each } => {
            let one = format!("Adds one member to [`{ident}`](Self::{ident}).");
            return quote! {
                #[doc = #one]
                #visibility fn #each(self, value: #nested) -> Self {
                    Self(self.0.member(#index, #config), self.1)
                }

                #(#docs)*
                #visibility fn #ident(self, members: impl ::core::iter::IntoIterator<Item = #nested>) -> Self {
                    members.into_iter().fold(self, Self::#each)
                }
            };
        }
    };
    quote! {
        #(#docs)*
        #visibility fn #ident(self, value: #accepted) -> #builder<#(#next),*> {
            #builder(self.0.#call, ::core::marker::PhantomData)
        }
    }
}
