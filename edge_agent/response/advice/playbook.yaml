# The keys are explained in docs/responses.md. The mapper is trained on these descriptions.
- id: watch
  title: Watch the host
  description: Keep monitoring and auditing the system. For minor, doubtful activity that does no harm yet.
  action: investigate
  scope: host
  cost: low
  d3fend: D3-NTA
  mitigation: M1047
- id: rate-limit
  title: Slow that traffic to a trickle
  description: Throttle the bandwidth between two peers. For a high volume of packets that exhausts a link or denies service.
  action: deny
  scope: connection
  effect: limit
  seconds: 3600
  cost: low
  d3fend: D3-NTF
  mitigation: M1037
- id: block-peer
  title: Block this host's traffic to that peer and port
  description: Drop the connections with one peer. For a command and control channel, a session held open, check-ins at regular intervals or data being uploaded.
  action: deny
  scope: connection
  effect: block
  seconds: 86400
  cost: low
  d3fend: D3-OTF
  mitigation: M1031
- id: block-port
  title: Block this host from that port on every peer
  description: Keep one system from using a service on many different hosts. For a sweep or a worm that spreads over one port.
  action: deny
  scope: port
  only: [internal, outbound]
  effect: block
  seconds: 14400
  cost: medium
  d3fend: D3-NTF
  mitigation: M1037
- id: block-source
  title: Block the outside source at the gateway
  description: Drop everything inbound from an external source. For probing, scanning, guessing and exploit attempts from the internet.
  action: deny
  scope: source
  only: [inbound]
  effect: block
  seconds: 3600
  cost: low
  d3fend: D3-ITF
  mitigation: M1037
- id: close-service
  title: Close that service to everyone
  description: Take an exposed service off the network until it is safe. For a public application that cannot be defended.
  action: deny
  scope: service
  only: [inbound]
  effect: block
  seconds: 3600
  cost: high
  d3fend: D3-NRAM
  mitigation: M1035
- id: isolate-host
  title: Isolate the host until it has been examined
  description: Cut a compromised system off from the internal network. For one that is probing many different hosts or ports, or spreads by remote execution.
  action: contain
  scope: host
  only: [internal, outbound, on-host]
  effect: block
  seconds: 3600
  cost: high
  d3fend: D3-NI
  mitigation: M1030
- id: sinkhole-domain
  title: Sinkhole that domain at the resolver and the proxy
  description: Stop resolving one domain and its subdomains. For commands or encoded data that travel in DNS queries, or to a named web server.
  action: deny
  scope: domain
  seconds: 86400
  cost: low
  d3fend: D3-DNSDL
  mitigation: M1021
- id: filter-dns
  title: Let the host resolve approved names only
  description: Answer a system's DNS queries from an allow list. For malware that tries many new domains, or names that do not exist.
  action: deny
  scope: host
  only: [dns]
  seconds: 86400
  cost: medium
  d3fend: D3-DNSAL
  mitigation: M1021
- id: filter-upstream
  title: Have the flood filtered upstream of the target
  description: Ask the provider to scrub traffic before it arrives. For a denial of service, a high volume of packets from distributed sources.
  action: redirect
  scope: host
  only: [volume]
  seconds: 3600
  cost: medium
  d3fend: D3-ITF
  mitigation: M1037
- id: quarantine-file
  title: Quarantine the file
  description: Move a malicious executable file to where it cannot run, and keep it for analysis.
  action: contain
  scope: file
  effect: quarantine
  seconds: 604800
  cost: low
  d3fend: D3-CQ
  mitigation: M1049
- id: deny-executable
  title: Forbid that program on all hosts
  description: Add a file's hash to application control, so that no system will execute the malware.
  action: deny
  scope: file
  seconds: 604800
  cost: low
  d3fend: D3-EDL
  mitigation: M1038
- id: examine-file
  title: Examine the file by other means
  description: Open a doubtful or unreadable file in a sandbox and observe what it does.
  action: investigate
  scope: file
  cost: low
  d3fend: D3-DA
  mitigation: M1048
- id: lock-accounts
  title: Lock the accounts that were tried
  description: Suspend accounts after authentication is refused again and again. For password guessing repeated rapidly at a login service.
  action: deny
  scope: service
  only: [login, refused, let-in]
  seconds: 3600
  cost: medium
  d3fend: D3-AL
  mitigation: M1036
- id: reset-credentials
  title: Reset the credentials that were used
  description: Change passwords and keys and end their sessions. For a valid account or administrator credentials in an intruder's hands.
  action: update
  scope: host
  only: [let-in, remote-execution]
  cost: medium
  reversible: false
  d3fend: D3-CRO
  mitigation: M1027
- id: require-second-factor
  title: Require a second factor on that service
  description: Add multi-factor authentication to a remote login, so that a guessed or stolen password is not enough.
  action: update
  scope: service
  only: [login, refused, let-in]
  cost: medium
  d3fend: D3-MFA
  mitigation: M1032
- id: patch-service
  title: Patch the service and check whether the exploit worked
  description: Install the vendor's update. For an exploit of a software vulnerability in a server or application.
  action: update
  scope: service
  only: [exploit, inbound]
  cost: medium
  d3fend: D3-SU
  mitigation: M1051
- id: scan-host
  title: Search the host for malware
  description: Run antivirus and inspect the processes of a system that may be compromised by malware.
  action: scan
  scope: host
  cost: low
  d3fend: D3-PA
  mitigation: M1049
- id: review-data-loss
  title: Find out what data left, and who must be told
  description: Identify the sensitive files in a large data transfer uploaded to the internet. For exfiltration and theft.
  action: investigate
  scope: host
  only: [upload, changing-names]
  cost: low
  d3fend: D3-UDTA
  mitigation: M1057
- id: restore-host
  title: Restore the host from a clean image
  description: Wipe the system and recover it from backup. For ransomware, destroyed disks or an intruder who persists.
  action: restore
  scope: host
  cost: high
  reversible: false
  d3fend: D3-RDI
  mitigation: M1053
- id: end-process
  title: End the program that makes this traffic
  description: Find the process on the host that holds the connection, and stop it. For an implant, a coin miner or a tunnelling tool.
  action: stop
  scope: host
  only: [internal, outbound]
  cost: medium
  d3fend: D3-PT
  mitigation: M1040
- id: suspend-account
  title: Suspend the account that the client uses
  description: Disable the domain account, and revoke its tickets and sessions. For a client that steals password hashes or secrets, searches the directory or runs programs on other Windows hosts.
  action: update
  scope: host
  only: [internal]
  seconds: 86400
  cost: medium
  d3fend: D3-CR
  mitigation: M1018
- id: filter-requests
  title: Have the web application firewall refuse such requests
  description: Add a rule in front of the web server. For HTTP requests that hold injected SQL, shell commands or code, or that try paths and scripts.
  action: update
  scope: service
  only: [internal, inbound]
  cost: low
  d3fend: D3-WSAM
  mitigation: M1050
- id: remove-web-shell
  title: Search the web server for planted scripts
  description: Compare the web root with a clean copy, and remove what was added. For a script that a client has put on the server, or posts commands to.
  action: scan
  scope: service
  only: [internal, inbound]
  cost: low
  d3fend: D3-FIM
  mitigation: M1049
- id: check-controller
  title: Check the controller's program and state
  description: Have an engineer compare the industrial controller's logic, mode and set points with the approved ones. For a controller that was stopped, restarted, written to or sent a program.
  action: investigate
  scope: service
  only: [internal, inbound]
  cost: low
  d3fend: D3-OMM
  mitigation: M1047
- id: restrict-controller
  title: Let only approved stations command the controller
  description: Lock the industrial controller in its run mode, and list the clients that may write to it. For commands or probes from a client that is new to a controller.
  action: update
  scope: service
  only: [internal, inbound]
  cost: medium
  d3fend: D3-OPR
  mitigation: M1035
- id: pin-address
  title: Pin the address to its true machine
  description: Set a static ARP entry or turn on ARP inspection, and find the switch port of the other machine. For an address that is spoofed, or claimed by two machines.
  action: update
  scope: host
  only: [internal]
  cost: low
  d3fend: D3-NAM
  mitigation: M1037
