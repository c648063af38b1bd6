# Each response lists the traits of the findings that it fits. See docs/responses.md.
- id: block-peer
  title: Block this host's traffic to that peer and port
  fits: [command, one-peer, periodic, long-lived, failing, outbound]
  action: deny
  scope: connection
  seconds: 86400
  d3fend: D3-OTF
  mitigation: M1037
- id: cut-upload
  title: Cut the transfer to that peer and find out what left
  fits: [upload, data-loss, one-peer, outbound]
  action: deny
  scope: connection
  seconds: 86400
  d3fend: D3-OTF
  mitigation: M1057
- id: block-domain
  title: Stop resolving and proxying that domain
  fits: [command, dns, domain, data-loss, periodic, outbound]
  action: deny
  scope: domain
  seconds: 86400
  d3fend: D3-DNSDL
  mitigation: M1021
- id: block-source
  title: Block the outside source at the gateway
  fits: [inbound, probing, login, repeated, many-ports, command]
  only: [inbound]
  action: deny
  scope: source
  seconds: 3600
  d3fend: D3-ITF
  mitigation: M1037
- id: block-logins
  title: Block that source from the login service and check the accounts that it tried
  fits: [credentials, login, repeated, one-peer]
  action: deny
  scope: connection
  seconds: 3600
  d3fend: D3-NTF
  mitigation: M1036
- id: isolate-host
  title: Isolate the host until it has been examined
  fits: [spreading, remote-execution, infected, probing, many-hosts, many-ports, many-domains, internal]
  only: [internal, outbound]
  action: contain
  scope: host
  seconds: 3600
  d3fend: D3-NI
  mitigation: M1030
- id: stop-flood
  title: Drop the flood at the gateway
  fits: [volume, overload, one-peer]
  action: deny
  scope: connection
  seconds: 900
  d3fend: D3-NTF
  mitigation: M1037
- id: filter-upstream
  title: Have the flood filtered upstream of the target
  fits: [volume, overload, many-sources, inbound]
  action: redirect
  scope: host
  seconds: 900
  d3fend: D3-ITF
  mitigation: M1037
- id: quarantine-file
  title: Quarantine the file wherever it is found
  fits: [file, executable, malware]
  action: contain
  scope: file
  d3fend: D3-CQ
  mitigation: M1049
- id: examine-file
  title: Examine the file by other means
  fits: [file, minor]
  action: investigate
  scope: file
  d3fend: D3-FA
  mitigation: M1049
- id: watch
  title: Watch the host
  fits: [minor, shared, inbound, internal, outbound, on-host]
  action: investigate
  scope: host
  d3fend: D3-NTA
  mitigation: M1047
