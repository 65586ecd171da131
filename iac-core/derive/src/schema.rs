//! The `Schema` implementation, the planned view and the field constants.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::model::{Block, Field, Kind};

pub fn expand(block: &Block) -> TokenStream {
    let Block { name, visibility, fields } = block;
    let (planned, reference) = (block.companion("Plan"), block.companion("Ref"));
    let title = name.to_string();
    let planned_doc = format!("A [`{name}`] as a plan sees it.");
    let specs = fields.iter().map(spec);
    let constants = fields.iter().map(|field| constant(block, field));
    let planned_fields = fields.iter().map(planned_field);
    let encoded = fields.iter().map(encode);
    let decoded = fields.iter().enumerate().map(|(index, field)| decode(index, field));
    let viewed = fields.iter().enumerate().map(|(index, field)| view(index, field));
    quote! {
        #[doc = #planned_doc]
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        #[allow(dead_code)]
        #visibility struct #planned { #(#planned_fields,)* }

        #[allow(dead_code)]
        impl #name { #(#constants)* }

        impl ::iac_core::backend::Schema for #name {
            type Planned = #planned;
            type Ref = #reference;

            const SPEC: &'static ::iac_core::__private::BlockSpec =
                &::iac_core::__private::BlockSpec { name: #title, module: ::core::module_path!(), fields: &[#(#specs),*] };

            fn encode(&self) -> ::iac_core::Result<::iac_core::__private::Data> {
                ::core::result::Result::Ok(::iac_core::__private::Data::Block(::std::vec![#(#encoded?),*]))
            }

            fn decode(data: &::iac_core::__private::Data) -> ::iac_core::Result<Self> {
                let reader = ::iac_core::__private::Reader(<Self as ::iac_core::backend::Schema>::SPEC, data);
                ::core::result::Result::Ok(Self { #(#decoded?,)* })
            }

            fn view(data: &::iac_core::__private::Data) -> #planned {
                let reader = ::iac_core::__private::Reader(<Self as ::iac_core::backend::Schema>::SPEC, data);
                #planned { #(#viewed,)* }
            }
        }
    }
}

fn spec(field: &Field) -> TokenStream {
    let (name, inner, flags) = (field.name(), &field.inner, field.flags());
    let nested = quote!(<#inner as ::iac_core::backend::Schema>::SPEC);
    let keyless = format!("the members of `{name}` need a field marked `#[iac(key)]`");
    let (shape, of_type) = match field.kind {
        Kind::Plain | Kind::Optional => {
            (quote!(Leaf), quote!(<#inner as ::iac_core::backend::Attribute>::FLAGS))
        }
        Kind::Block => (quote!(Block(#nested)), quote!(0)),
        Kind::Members { .. } => (
            quote!(Members({ assert!(#nested.key_index().is_some(), #keyless); #nested })),
            quote!(0),
        ),
    };
    let value_type = match field.kind {
        Kind::Plain | Kind::Optional => {
            quote!(Some(<#inner as ::iac_core::backend::Attribute>::value_type))
        }
        Kind::Block | Kind::Members { .. } => quote!(None),
    };
    let unit = field.unit.as_ref().map_or(quote!(None), |unit| quote!(Some(#unit)));
    let setter = match &field.kind {
        Kind::Members { each } => each.to_string(),
        _ => field.ident.to_string(),
    };
    let takes = match field.kind {
        Kind::Plain | Kind::Optional => quote!(::iac_core::__private::takes::<#inner>),
        Kind::Block | Kind::Members { .. } => quote!(|_| false),
    };
    let refers_to_option = field.refers_to_option();
    quote! {
        ::iac_core::__private::FieldSpec {
            name: #name,
            shape: ::iac_core::__private::Shape::#shape,
            flags: #of_type #(| ::iac_core::__private::flags::#flags)*,
            unit: ::core::option::Option::#unit,
            value_type: ::core::option::Option::#value_type,
            setter: {
                #[allow(unused_imports)]
                use ::iac_core::__private::TakesNoText as _;
                ::iac_core::__private::Setter {
                    name: #setter,
                    type_id: ::core::any::TypeId::of::<#inner>,
                    takes: #takes,
                    takes_text: <::iac_core::__private::Probe<#inner>>::TAKES_TEXT,
                    takes_texts: <::iac_core::__private::Probe<#inner>>::TAKES_TEXTS,
                    refers_to_option: #refers_to_option,
                }
            },
        }
    }
}

fn constant(block: &Block, field: &Field) -> TokenStream {
    let (name, inner, visibility) = (field.name(), &field.inner, &block.visibility);
    let constant = format_ident!("{}", name.to_uppercase());
    let doc = format!("Names the field `{name}`.");
    let held = match field.kind {
        Kind::Members { .. } => quote!(::std::vec::Vec<#inner>),
        _ => quote!(#inner),
    };
    // Such as `#[doc(hidden)]`.
    let settings = field.docs.iter().filter(|doc| matches!(doc.meta, syn::Meta::List(_)));
    quote! {
        #[doc = #doc]
        #(#settings)*
        #visibility const #constant: ::iac_core::Field<Self, #held> = ::iac_core::Field::named(#name);
    }
}

fn planned_field(field: &Field) -> TokenStream {
    let Field { ident, docs, inner, .. } = field;
    let nested = quote!(<#inner as ::iac_core::backend::Schema>::Planned);
    let ty = match field.kind {
        Kind::Plain | Kind::Optional => quote!(::iac_core::Planned<#inner>),
        Kind::Block => quote!(::core::option::Option<#nested>),
        Kind::Members { .. } => quote!(::std::vec::Vec<#nested>),
    };
    quote!(#(#docs)* pub #ident: #ty)
}

fn encode(field: &Field) -> TokenStream {
    let ident = &field.ident;
    let function = match field.kind {
        Kind::Plain => quote!(backend::Attribute::to_data),
        Kind::Optional => quote!(__private::encode::optional),
        Kind::Block => quote!(__private::encode::block),
        Kind::Members { .. } => quote!(__private::encode::members),
    };
    quote!(::iac_core::#function(&self.#ident))
}

fn decode(index: usize, field: &Field) -> TokenStream {
    let ident = &field.ident;
    let method = match field.kind {
        Kind::Plain if field.has("output") => quote!(or_default),
        // State from before the field existed has no value for it.
        Kind::Plain if field.default.is_some() => {
            let default = &field.default;
            return quote!(#ident: reader.optional(#index).map(|found| found.unwrap_or(#default)));
        }
        Kind::Plain => quote!(required),
        Kind::Optional => quote!(optional),
        Kind::Block => quote!(block),
        Kind::Members { .. } => quote!(members),
    };
    quote!(#ident: reader.#method(#index))
}

fn view(index: usize, field: &Field) -> TokenStream {
    let Field { ident, inner, .. } = field;
    let method = match field.kind {
        Kind::Plain | Kind::Optional => quote!(planned),
        Kind::Block => quote!(planned_block),
        Kind::Members { .. } => quote!(planned_members),
    };
    quote!(#ident: reader.#method::<#inner>(#index))
}
