//! The XML namespaces.

pub const VCLOUD: &str = "http://www.vmware.com/vcloud/v1.5";
pub const OVF: &str = "http://schemas.dmtf.org/ovf/envelope/1";
pub const RASD: &str =
    "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_ResourceAllocationSettingData";
pub const VMW: &str = "http://www.vmware.com/schema/ovf";
pub const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";
