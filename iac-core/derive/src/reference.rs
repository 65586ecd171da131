//! The typed reference, with a method for each field.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{Block, Field, Kind};

pub fn expand(block: &Block) -> TokenStream {
    let Block { name, visibility, fields } = block;
    let reference = block.companion("Ref");
    let doc = format!("Refers to a declared [`{name}`]. Using one of its values orders the two.");
    let methods = fields.iter().map(method);
    quote! {
        #[doc = #doc]
        #[derive(Clone, Debug)]
        #visibility struct #reference(::iac_core::__private::RawRef);

        #[allow(dead_code, clippy::wrong_self_convention)]
        impl #reference { #(#methods)* }

        impl ::iac_core::Reference for #reference {
            fn from_raw(raw: ::iac_core::__private::RawRef) -> Self {
                Self(raw)
            }

            fn raw(&self) -> &::iac_core::__private::RawRef {
                &self.0
            }
        }
    }
}

fn method(field: &Field) -> TokenStream {
    let Field { ident, docs, inner, .. } = field;
    let name = field.name();
    let nested = quote!(<#inner as ::iac_core::backend::Schema>::Ref);
    let method = match &field.kind {
        Kind::Optional if field.refers_to_option() => quote! {
            fn #ident(&self) -> ::iac_core::Value<::core::option::Option<#inner>> {
                self.0.optional(#name)
            }
        },
        Kind::Plain | Kind::Optional => quote! {
            fn #ident(&self) -> ::iac_core::Value<#inner> {
                self.0.required(#name)
            }
        },
        Kind::Block => quote! {
            fn #ident(&self) -> #nested {
                ::iac_core::Reference::from_raw(self.0.block(#name))
            }
        },
        Kind::Members { each } => quote! {
            fn #each(&self, key: impl ::core::convert::Into<::iac_core::Key>) -> #nested {
                ::iac_core::Reference::from_raw(self.0.member(#name, key.into()))
            }
        },
    };
    quote!(#(#docs)* pub #method)
}
