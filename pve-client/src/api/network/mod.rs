//! Node networks and SDN.
