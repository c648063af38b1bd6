- id: notify-owner
  title: Email the registered owner
  description: Ask the student or the departmental IT contact whether the activity is expected. Suitable for unusual but inconclusive traffic, which is often research.
  action: investigate
  scope: host
  cost: low
- id: pull-netflow
  title: Review the past week's NetFlow
  description: Gather context on a weak alert before anybody is inconvenienced.
  action: investigate
  scope: host
  cost: low
- id: walled-garden
  title: Move the device to the walled garden
  description: The device sees only the remediation portal. Appropriate where it is evidently compromised, belongs to a botnet, or is attacking other systems on campus.
  action: contain
  scope: host
  effect: block
  seconds: 86400
  cost: high
- id: terminate-job
  title: Ask the sysadmin to terminate the rogue process
  description: Kill it and clear any cron entry or service that restarts it. Applies to backdoors, bots, credential stealers, covert tunnels and cryptocurrency mining on university equipment.
  action: stop
  scope: host
  cost: medium
- id: acl-controller
  title: Add a router ACL for the remote endpoint
  description: Severs a compromised machine's link to its botnet controller, reverse shell listener, mining pool or data drop.
  action: deny
  scope: connection
  effect: block
  seconds: 604800
  cost: low
- id: rpz-entry
  title: List the domain in the campus RPZ
  description: Our resolvers will return NXDOMAIN for it. Intended for malware rendezvous names, pool hostnames and zones used to tunnel over DNS.
  action: deny
  scope: domain
  seconds: 604800
  cost: low
- id: protective-dns
  title: Confine the client to the protective resolver
  description: Port 53 is redirected to a resolver that answers only for reputable zones. Counters algorithmically generated domains and tools such as iodine or dnscat.
  action: redirect
  scope: host
  seconds: 259200
  cost: medium
- id: drop-echo
  title: Filter ICMP between the two hosts
  description: For ping traffic that carries a covert channel, usually seen as oversized or irregular echo payloads.
  action: deny
  scope: connection
  effect: block
  seconds: 86400
  cost: low
- id: black-hole-router
  title: Null-route the off-campus address
  description: Our usual answer to internet hosts that run SSH dictionary attacks, web vulnerability scans or mass exploitation against us.
  action: deny
  scope: source
  effect: block
  seconds: 86400
  cost: low
- id: revoke-network-access
  title: Revoke the device's eduroam or wall port session
  description: Port scanning, host discovery and unauthorised penetration testing from inside breach the acceptable use policy. Access returns after a conversation with us.
  action: deny
  scope: source
  effect: block
  seconds: 14400
  cost: medium
- id: close-port-for-host
  title: Bar the machine from that one protocol
  description: For worm-like behaviour, in which a host works through many others on SSH, RDP or SMB. Its other traffic is unaffected.
  action: deny
  scope: port
  effect: block
  seconds: 86400
  cost: medium
- id: keys-only
  title: Require SSH keys or Duo on the server
  description: Makes password guessing pointless on a login node that is under a dictionary attack.
  action: update
  scope: service
  cost: medium
- id: scramble-netid
  title: Scramble the NetID password and end its sessions
  description: 'For a stolen or misused identity: harvested passwords, forged or roasted Kerberos tickets, or remote logons from one machine to the next. The user must visit the service desk.'
  action: update
  scope: host
  cost: medium
  reversible: false
- id: strip-replication-rights
  title: Withdraw directory replication rights
  description: The identity team removes the privilege and any bogus domain controller object when a workstation tries to sync with Active Directory.
  action: update
  scope: service
  cost: medium
- id: harden-dc-rpc
  title: Harden RPC on the domain controller
  description: Disable the Print Spooler and enforce secure Netlogon, against coerced authentication and machine account takeover.
  action: update
  scope: service
  cost: medium
- id: proxy-rule
  title: Add a blocking rule on the reverse proxy
  description: Shields a departmental web application from SQL injection, remote code execution payloads and forced browsing.
  action: update
  scope: service
  cost: low
- id: clean-docroot
  title: Remove the backdoor from the document root
  description: For a departmental site on which an intruder has left a PHP or JSP shell. Disable script execution in upload directories as well.
  action: delete
  scope: service
  cost: medium
- id: mandatory-upgrade
  title: Require the department to upgrade the vulnerable software
  description: Same-day deadline where a published vulnerability is being actively exploited.
  action: update
  scope: service
  cost: medium
- id: nren-scrubbing
  title: Request DDoS scrubbing from the research network
  description: Their NOC diverts the victim's prefix during volumetric attacks, including reflection and SYN floods.
  action: redirect
  scope: host
  seconds: 14400
  cost: medium
- id: police-flow
  title: Apply a policer to the flow
  description: Limits packets and concurrent sessions when a single campus host is mounting a denial of service, whether fast or slow.
  action: deny
  scope: connection
  effect: limit
  seconds: 14400
  cost: low
- id: first-hop-security
  title: Enable DHCP snooping and ARP validation on the subnet
  description: For a machine that impersonates the gateway or a neighbour in order to intercept traffic.
  action: update
  scope: host
  cost: low
- id: estates-allowlist
  title: Restrict the PLC to the Estates workstations
  description: Plant room and laboratory controllers should accept control commands from their designated consoles alone.
  action: update
  scope: service
  cost: medium
- id: copyright-notice
  title: Forward the copyright complaint
  description: For takedown notices about films or music shared over BitTorrent from the halls of residence.
  action: investigate
  scope: host
  cost: low
- id: suspend-ezproxy
  title: Suspend library proxy access
  description: For systematic downloading of journal articles in breach of a publisher's licence.
  action: deny
  scope: host
  seconds: 86400
  cost: medium
- id: reimage-lab-pc
  title: Reimage the teaching lab PC
  description: For shared machines with unlicensed software or a corrupted profile. Local files are not kept.
  action: restore
  scope: host
  cost: high
  reversible: false
