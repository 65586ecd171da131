//! The less usual shapes that the derive accepts.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use iac_core::backend::*;
use iac_core::prelude::*;

use crate::harness::*;
use crate::platform::Cloud;

#[derive(Clone, Schema)]
struct Router {
    r#type: Option<String>,
    gateway: Option<IpAddr>,
    /// It is handed out some time after the creation.
    #[iac(computed)]
    lease: Option<u32>,
    labels: Option<IndexMap<String, String>>,
    #[iac(each = "port")]
    ports: Vec<Port>,
    #[iac(output, block)]
    uplink: Option<Port>,
    #[iac(output, each = "peer")]
    peers: Vec<Port>,
}

#[derive(Clone, Schema)]
struct Port {
    #[iac(key)]
    number: Option<usize>,
    speed: u32,
}

#[async_trait]
impl Resource for Router {
    const TYPE_NAME: &'static str = "cloud_router";
    type Provider = Cloud;

    fn review(planned: &RouterPlan, review: &mut Review<'_, Self>) {
        if review.prior().is_none() && planned.lease.is_unset() {
            review.set_unknown(Self::LEASE);
        }
        for port in 0..2 {
            if review.ignores(Self::PORTS.at(port).field(Port::SPEED)) {
                review.warn(Self::PORTS, format!("port {port}"));
            }
        }
        if planned.ports.is_empty() {
            review.error(Self::PORTS, "a router needs a port");
        }
    }

    async fn create(&self, _: &Cloud, _: &Operation) -> Result<Self> {
        let port = Port { number: Some(9), speed: 100 };
        Ok(Self { uplink: Some(port.clone()), peers: vec![port], ..self.clone() })
    }

    async fn read(&self, _: &Cloud, _: &Reading) -> Result<Option<Self>> {
        let labels = self.labels.clone().filter(|labels| !labels.is_empty());
        Ok(Some(Self { labels, lease: Some(7), ..self.clone() }))
    }

    async fn delete(&self, _: &Cloud, _: &Operation) -> Result<()> {
        Ok(())
    }
}

fn router(speeds: &[u32]) -> RouterBuilder {
    let ports = speeds.iter().map(|speed| Port::builder().speed(speed));
    Router::builder().r#type("edge").labels(IndexMap::new()).ports(ports)
}

#[tokio::test(start_paused = true)]
async fn output_blocks_are_unknown_until_applied_and_unkeyed_members_have_their_position() {
    let stack = |s: &Scope| {
        let made = s.resource("main", router(&[1, 10]));
        s.output(
            "speeds",
            Value::all([made.uplink().speed(), made.peer(9).speed(), made.port(1).speed()]),
        );
        Ok(())
    };
    let site = Site::new();
    let planned = site.plan(stack).await.created::<Router>().next().unwrap();
    assert_eq!((planned.uplink.unwrap().speed, planned.r#type), (Unknown, Known("edge".into())));
    let applied = site.apply(stack).await;
    assert_eq!(
        applied.state().output("speeds").unwrap().value::<Vec<u32>>().unwrap(),
        [100, 100, 10]
    );
}

#[tokio::test(start_paused = true)]
async fn a_backend_reviews_the_existing_members_in_place_of_ignored_ones() {
    let stack = |speed: u32| {
        move |s: &Scope| {
            s.ignore_changes(Router::PORTS).resource("all", router(&[speed]));
            s.ignore_changes(Router::PORTS.at(0)).resource("one", router(&[speed]));
            Ok(())
        }
    };
    assert!(Site::new().plan(stack(1)).await.warnings().is_empty());
    let plan = Site::with(stack(1)).await.plan(stack(10)).await;
    assert!(plan.is_empty());
    let ignored = plan.warnings().iter().map(|found| (found.address().unwrap(), found.summary()));
    assert_eq!(
        ignored.collect::<Vec<_>>(),
        [
            ("cloud_router.all", "port 0"),
            ("cloud_router.all", "port 1"),
            ("cloud_router.one", "port 0")
        ]
    );
}

#[test]
fn an_address_field_takes_either_family_or_text() {
    let stack = |s: &Scope, _: &()| {
        s.resource("four", router(&[1]).gateway(Ipv4Addr::LOCALHOST));
        s.resource("six", router(&[1]).gateway(Value::new(Ipv6Addr::LOCALHOST)));
        s.resource("text", router(&[1]).gateway("192.0.2.1"));
        s.resource("none", router(&[1]).gateway(None));
        Ok(())
    };
    let plan = iac_core::testing::plan(stack, ()).unwrap();
    let gateways = plan.created::<Router>().map(|router| format!("{:?}", router.gateway));
    assert_eq!(
        gateways.collect::<Vec<_>>(),
        ["Known(127.0.0.1)", "Known(::1)", "Known(192.0.2.1)", "Unset"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_computed_field_that_only_the_backend_touched_is_never_drift() {
    let stack = |lease: Option<u32>| {
        move |s: &Scope| {
            s.resource("main", router(&[1]).lease(lease));
            Ok(())
        }
    };
    for (lease, drifted) in [(None, 0), (Some(1), 1)] {
        let site = Site::new();
        site.run(&site.engine(stack(lease))).await.unwrap();
        assert_eq!(site.plan(stack(lease)).await.drift().len(), drifted);
    }
}
