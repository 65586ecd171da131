//! The names that rules may use, between spaces.

/// Each is a name, its protocols and its destination ports, with `+` between those of its rules.
const MACROS: &str = "Amanda/udp+tcp/10080 Auth/tcp/113 BGP/tcp/179 \
    BitTorrent/tcp+udp/6881:6889+6881 BitTorrent32/tcp+udp/6881:6999+6881 CVS/tcp/2401 \
    Ceph/tcp/6789+3300+6800:7300 Citrix/tcp+udp/1494+1604+2598 DAAP/tcp+udp/3689 DCC/tcp/6277 \
    DHCPfwd/udp/67:68 DHCPv6/udp/546:547 DNS/udp+tcp/53 Distcc/tcp/3632 FTP/tcp/21 Finger/tcp/79 \
    GNUnet/tcp+udp/2086+1080 GRE/47/ Git/tcp/9418 HKP/tcp/11371 HTTP/tcp/80 HTTPS/tcp/443 \
    ICPV2/udp/3130 ICQ/tcp/5190 IMAP/tcp/143 IMAPS/tcp/993 IPIP/94/ IPsec/udp+50/500 \
    IPsecah/udp+51/500 IPsecnat/udp+50/500+4500 IRC/tcp/6667 Jetdirect/tcp/9100 L2TP/udp/1701 \
    LDAP/tcp/389 LDAPS/tcp/636 MDNS/udp/5353 MSNP/tcp/1863 MSSQL/tcp/1433 Mail/tcp/25+465+587 \
    Munin/tcp/4949 MySQL/tcp/3306 NNTP/tcp/119 NNTPS/tcp/563 NTP/udp/123 \
    NeighborDiscovery/icmpv6/router-solicitation+router-advertisement OSPF/89/ OpenVPN/udp/1194 \
    PCA/udp+tcp/5632+5631 PMG/tcp/8006 POP3/tcp/110 POP3S/tcp/995 PPtP/47+tcp/1723 \
    Ping/icmp/echo-request PostgreSQL/tcp/5432 Printer/tcp/515 RDP/tcp/3389 RIP/udp/520 \
    RNDC/tcp/953 Razor/tcp/2703 Rdate/tcp/37 Rsync/tcp/873 SANE/tcp/6566 \
    SMB/udp+tcp/135,445+137:139 SMBswat/tcp/901 SMTP/tcp/25 SMTPS/tcp/465 SNMP/udp+tcp/161:162+161 \
    SPAMD/tcp/783 SPICEproxy/tcp/3128 SSH/tcp/22 SVN/tcp/3690 SixXS/tcp+udp+41/3874+3740 \
    Squid/tcp/3128 Submission/tcp/587 Syslog/udp+tcp/514 TFTP/udp/69 Telnet/tcp/23 \
    Telnets/tcp/992 Time/tcp/37 Trcrt/udp+icmp/33434:33524+echo-request VNC/tcp/5900:5999 \
    VNCL/tcp/5500 Web/tcp/80+443 Webcache/tcp/8080 Webmin/tcp/10000 Whois/tcp/43";

pub struct Macro {
    pub name: &'static str,
    pub protocols: &'static str,
    pub ports: &'static str,
}

pub fn macros() -> impl Iterator<Item = Macro> {
    MACROS.split(' ').filter_map(|entry| {
        let mut parts = entry.split('/');
        Some(Macro { name: parts.next()?, protocols: parts.next()?, ports: parts.next()? })
    })
}

/// The names and numbers in Debian's `/etc/protocols`, and the two that Proxmox adds.
pub const PROTOCOLS: &str = "ip hopopt icmp igmp ggp ipencap st tcp egp igp pup udp hmp xns-idp \
    rdp iso-tp4 dccp xtp ddp idpr-cmtp ipv6 ipv6-route ipv6-frag idrp rsvp gre esp ah skip \
    ipv6-icmp icmpv6 ipv6-nonxt ipv6-opts rspf vmtp eigrp ospf ax.25 ipip etherip encap pim ipcomp \
    vrrp l2tp isis sctp fc mobility-header udplite mpls-in-ip manet hip shim6 wesp rohc \
    0 1 2 3 4 5 6 8 9 12 17 20 22 27 29 33 36 37 38 41 43 44 45 46 47 50 51 57 58 59 60 73 81 88 \
    89 93 94 97 98 103 108 112 115 124 132 133 135 136 137 138 139 140 141 142";

pub const PROTOCOLS_WITH_PORTS: &str = "tcp 6 udp 17 dccp 33 sctp 132 udplite 136";

/// The better known of those in Debian's `/etc/services`.
pub const SERVICES: &str = "echo discard daytime ftp-data ftp ssh telnet smtp time whois tacacs \
    domain bootps bootpc tftp gopher finger http kerberos pop3 sunrpc auth nntp ntp epmap \
    netbios-ns netbios-dgm netbios-ssn imap2 snmp snmp-trap bgp ldap https microsoft-ds kpasswd \
    submissions isakmp syslog printer rtsp dhcpv6-client dhcpv6-server submission ipp ldaps \
    domain-s rsync ftps imaps pop3s socks openvpn ms-sql-s radius radius-acct nfs iscsi-target \
    mysql ms-wbt-server svn ipsec-nat-t sip sip-tls xmpp-client xmpp-server mdns postgresql amqp \
    amqps redis http-alt puppet git zabbix-agent zabbix-trapper nrpe munin webmin";

pub const ICMP_TYPES: &str = "any echo-reply destination-unreachable network-unreachable \
    host-unreachable protocol-unreachable port-unreachable fragmentation-needed \
    source-route-failed network-unknown host-unknown network-prohibited host-prohibited \
    TOS-network-unreachable TOS-host-unreachable communication-prohibited \
    host-precedence-violation precedence-cutoff source-quench redirect network-redirect \
    host-redirect TOS-network-redirect TOS-host-redirect echo-request router-advertisement \
    router-solicitation time-exceeded ttl-zero-during-transit ttl-zero-during-reassembly \
    parameter-problem ip-header-bad required-option-missing timestamp-request timestamp-reply \
    address-mask-request address-mask-reply";

pub const ICMPV6_TYPES: &str = "destination-unreachable no-route communication-prohibited \
    beyond-scope address-unreachable port-unreachable failed-policy reject-route packet-too-big \
    time-exceeded ttl-zero-during-transit ttl-zero-during-reassembly parameter-problem bad-header \
    unknown-header-type unknown-option echo-request echo-reply router-solicitation \
    router-advertisement neighbor-solicitation neighbour-solicitation neighbor-advertisement \
    neighbour-advertisement redirect";
