//! Declaring a template's resources.

use super::Expr;
use super::yaml::{Fields, Node};

/// A resource of any type, for [`Template::component`](super::Template::component).
#[derive(Clone, Debug)]
#[must_use]
pub struct Component {
    kind: String,
    properties: Fields,
    pub(super) problems: Vec<String>,
}

impl Component {
    /// A resource of a type such as `Cloud.Volume`.
    pub fn new(kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), properties: Fields::new(), problems: Vec::new() }
    }

    /// Sets a property to a literal, an [`Expr`] or a `serde_json::Value`.
    pub fn property<T>(mut self, name: &str, value: impl Into<Expr<T>>) -> Self {
        let node = self.node(name, value.into());
        self.properties.insert(name.to_owned(), node);
        self
    }

    fn append(mut self, list: &str, fields: Vec<(&str, Expr<String>)>) -> Self {
        let item = fields.into_iter().map(|(key, value)| (key.to_owned(), self.node(list, value)));
        let item = Node::Map(item.collect());
        match self.properties.entry(list.to_owned()).or_insert(Node::List(Vec::new())) {
            Node::List(items) => items.push(item),
            _ => self.problems.push(format!("{list}: it is both set whole and added to")),
        }
        self
    }

    fn node<T>(&mut self, property: &str, value: Expr<T>) -> Node {
        value.into_node().unwrap_or_else(|why| {
            self.problems.push(format!("{property}: {why}"));
            ().into()
        })
    }

    pub(super) fn into_node(self) -> Node {
        let fields = [("type", self.kind.into()), ("properties", Node::Map(self.properties))];
        Node::Map(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }
}

/// A virtual machine, for [`Template::machine`](super::Template::machine).
#[derive(Clone, Debug)]
#[must_use]
pub struct Machine(pub(super) Component);

impl Machine {
    /// A `Cloud.Machine`, which vRA may place on any cloud.
    pub fn any_cloud() -> Self {
        Self(Component::new("Cloud.Machine"))
    }

    /// A `Cloud.vSphere.Machine`.
    pub fn vsphere() -> Self {
        Self(Component::new("Cloud.vSphere.Machine"))
    }

    /// What the VMs' names start with.
    pub fn name(self, name: impl Into<Expr<String>>) -> Self {
        self.property("name", name)
    }

    /// How many there are.
    pub fn count(self, count: impl Into<Expr<i64>>) -> Self {
        self.property("count", count)
    }

    /// The name of an image mapping.
    pub fn image(self, image: impl Into<Expr<String>>) -> Self {
        self.property("image", image)
    }

    /// The name of a flavor mapping.
    pub fn flavor(self, flavor: impl Into<Expr<String>>) -> Self {
        self.property("flavor", flavor)
    }

    /// The name of a guest customisation specification in vCenter.
    pub fn customization_spec(self, name: impl Into<Expr<String>>) -> Self {
        self.property("customizationSpec", name)
    }

    /// The cloud-init document.
    pub fn cloud_config(self, text: impl Into<Expr<String>>) -> Self {
        self.property("cloudConfig", text)
    }

    /// Adds an interface on `network`, addressed as the network sees fit.
    pub fn network(self, network: &NetworkRef) -> Self {
        Self(self.0.append("networks", vec![("network", network.0.attribute("id"))]))
    }

    /// Adds an interface on `network`, with a fixed address from its range.
    pub fn static_network(self, network: &NetworkRef) -> Self {
        let interface =
            vec![("network", network.0.attribute("id")), ("assignment", "static".into())];
        Self(self.0.append("networks", interface))
    }

    /// Adds a tag that its placement must match, such as `env:prod`.
    pub fn constraint(self, tag: impl Into<Expr<String>>) -> Self {
        Self(self.0.append("constraints", vec![("tag", tag.into())]))
    }

    /// Sets any other property.
    pub fn property<T>(self, name: &str, value: impl Into<Expr<T>>) -> Self {
        Self(self.0.property(name, value))
    }
}

/// A network, for [`Template::network`](super::Template::network).
#[derive(Clone, Debug)]
#[must_use]
pub struct Network(pub(super) Component);

impl Network {
    /// One that exists already, which vRA picks by its constraints.
    pub fn existing() -> Self {
        Self::of_type("existing")
    }

    /// One of another `networkType`, such as `private` or `outbound`.
    pub fn of_type(network_type: impl Into<Expr<String>>) -> Self {
        Self(Component::new("Cloud.Network").property("networkType", network_type))
    }

    /// Adds a tag that it must have, such as `net:dmz`.
    pub fn constraint(self, tag: impl Into<Expr<String>>) -> Self {
        Self(self.0.append("constraints", vec![("tag", tag.into())]))
    }

    /// Sets any other property.
    pub fn property<T>(self, name: &str, value: impl Into<Expr<T>>) -> Self {
        Self(self.0.property(name, value))
    }
}

/// Refers to a resource of the same template.
#[derive(Clone, Debug)]
pub struct ComponentRef(pub(super) String);

impl ComponentRef {
    /// One of its attributes, such as `id` or `address`.
    pub fn attribute(&self, name: &str) -> Expr<String> {
        Expr::named(format!("{}.{name}", self.0))
    }
}

/// Refers to a network of the same template.
#[derive(Clone, Debug)]
pub struct NetworkRef(pub(super) ComponentRef);
