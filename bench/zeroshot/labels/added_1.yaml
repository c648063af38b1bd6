- id: edr-contain
  title: Network-contain the endpoint in EDR
  description: 'The box is owned or is attacking its neighbours: RAT, hands-on-keyboard activity, lateral movement. It can talk to the EDR console and nothing else until we release it.'
  action: contain
  scope: host
  effect: block
  seconds: 14400
  cost: high
- id: edr-kill
  title: Kill the process tree over live response
  description: Terminate the offending binary and pull its Run keys and scheduled tasks. Good for beaconing malware, infostealers, bots and cryptominers.
  action: stop
  scope: host
  cost: medium
- id: defender-scan
  title: Kick off a full Defender scan
  description: Routine check when a PC looks a bit off and we have nothing solid.
  action: scan
  scope: host
  cost: low
- id: tier1-ticket
  title: Raise a tier 1 ticket
  description: Helpdesk asks the user what they were doing and notes the answer. Use for anomalies and likely false positives.
  action: investigate
  scope: host
  cost: low
- id: deny-bad-ip
  title: Firewall deny from the PC to the bad IP
  description: Standard rule for C2 callbacks, reverse shells, exfil destinations and mining pools.
  action: deny
  scope: connection
  effect: block
  seconds: 604800
  cost: low
- id: umbrella-block
  title: Add the domain to the Umbrella block list
  description: 'Covers malicious hostnames: dynamic DNS used by RATs, drop sites, pool names and DNS tunnelling domains.'
  action: deny
  scope: domain
  seconds: 604800
  cost: low
- id: strict-dns-policy
  title: Put the device in the strict DNS policy
  description: Forces all lookups through our resolvers and refuses newly seen or uncategorised names. Use on DGA noise, NXDOMAIN bursts and DNS tunnelling.
  action: deny
  scope: host
  seconds: 172800
  cost: medium
- id: disable-ad-user
  title: Disable the logged-on user in AD
  description: Also purges their Kerberos tickets. Use when an account is being abused for PsExec, WinRM, pass-the-hash or attacks on Active Directory.
  action: update
  scope: host
  cost: medium
- id: roll-krbtgt
  title: Reset krbtgt twice and rotate Domain Admin passwords
  description: Assume the whole domain is compromised after DCSync, DCShadow or an NTDS dump from a DC. Everyone will have to sign in again.
  action: update
  scope: service
  cost: high
  reversible: false
- id: rotate-spn-account
  title: Rotate the service account and make it AES-only
  description: Kerberoasting response. An RC4 ticket can be cracked offline, so give the SPN's account a new long password.
  action: update
  scope: service
  cost: medium
  reversible: false
- id: block-east-west
  title: Block SMB, RPC and WinRM between the two machines
  description: Pushes a Windows Firewall rule. Stops remote service creation, WMI, scheduled tasks and exploits over the admin protocols.
  action: deny
  scope: connection
  effect: block
  seconds: 86400
  cost: medium
- id: nac-quarantine
  title: Drop the device into the quarantine VLAN
  description: NAC moves it off the office LAN. Meant for internal recon such as nmap port scans and ping sweeps, and for rogue kit that attacks our servers.
  action: contain
  scope: source
  effect: block
  seconds: 28800
  cost: medium
- id: shun-attacker
  title: Shun the attacker's IP on the edge firewall
  description: 'For anything hostile coming in from outside: brute force, vulnerability scanners, exploit spray.'
  action: deny
  scope: source
  effect: block
  seconds: 86400
  cost: low
- id: smart-lockout
  title: Tighten lockout on the logon service
  description: Back off any client that keeps failing to log on. Handles brute force and password spraying against RDP, SSH, FTP or the VPN.
  action: update
  scope: service
  cost: low
- id: emergency-patch
  title: Push an out-of-band patch
  description: Emergency change for a server being hit through a known CVE, such as Log4Shell, EternalBlue or Zerologon.
  action: update
  scope: service
  cost: medium
- id: waf-prevention
  title: Switch the WAF from detection to prevention
  description: Rejects SQL injection, XSS, path traversal, command injection and JNDI strings before they reach the site.
  action: update
  scope: service
  cost: low
- id: pull-webshell
  title: Pull the webshell off the server
  description: Take a copy of the dropped ASPX, PHP or JSP file, delete it and recycle the app pool.
  action: delete
  scope: service
  cost: medium
- id: reset-saved-passwords
  title: Reset every password saved on the PC
  description: An infostealer or keylogger has sent browser and mail logins out by SMTP, FTP or HTTP. Treat them all as burned.
  action: update
  scope: host
  cost: medium
  reversible: false
- id: enable-dai
  title: Turn on Dynamic ARP Inspection for the VLAN
  description: Shuts down ARP poisoning and man-in-the-middle on the LAN. Then trace the offending MAC.
  action: update
  scope: host
  cost: low
- id: isp-ddos
  title: Call the ISP for DDoS mitigation
  description: When a SYN flood or UDP amplification is filling our circuit and the firewall cannot keep up.
  action: redirect
  scope: host
  seconds: 14400
  cost: medium
- id: bms-acl
  title: ACL the client away from the building controls
  description: Only the facilities console should send Modbus, BACnet or S7 writes to a PLC. Anything else gets denied.
  action: deny
  scope: connection
  effect: block
  seconds: 86400
  cost: medium
- id: purge-phish
  title: Purge the phishing mail from all mailboxes
  description: Search Exchange for the sender's domain and hard-delete the campaign.
  action: delete
  scope: domain
  cost: low
  reversible: false
- id: block-usb
  title: Disable USB storage through Intune
  description: For staff who copy company files onto thumb drives.
  action: deny
  scope: host
  cost: low
- id: remote-wipe
  title: Remote-wipe the laptop
  description: Lost or stolen devices only. Factory reset at next check-in.
  action: delete
  scope: host
  cost: high
  reversible: false
