- id: note-in-shift-log
  title: Note it in the shift log
  description: Something odd, but production is fine and nothing points to an attack. The next shift keeps an eye on it.
  action: investigate
  scope: host
  cost: low
- id: pull-the-cable
  title: Unplug the PC from the network
  description: For an office PC, server or contractor laptop that is infected, or is scanning or breaking into other machines. Never do this to an HMI or a PLC while the line runs.
  action: contain
  scope: host
  effect: block
  seconds: 28800
  cost: high
- id: msp-cleanup
  title: Have our IT provider remove the malware
  description: They log in, shut down the trojan, spyware, bot or crypto miner and take it out of startup.
  action: stop
  scope: host
  cost: medium
- id: stop-phoning-home
  title: Stop the machine phoning home
  description: One firewall rule against the address it keeps calling. Use it for remote control trojans, back doors, hidden tunnels and files being sent out of the company.
  action: deny
  scope: connection
  effect: block
  seconds: 259200
  cost: low
- id: blacklist-name
  title: Blacklist the name on our DNS server
  description: Nobody on site can look up that name afterwards. For sites that malware reports to or smuggles data through.
  action: deny
  scope: domain
  seconds: 604800
  cost: low
- id: no-internet
  title: Take away the machine's internet access
  description: It keeps the local network but gets no outside traffic and no outside lookups. For a bot that has too many addresses or random names to list, or is flooding somebody else.
  action: deny
  scope: host
  seconds: 86400
  cost: medium
- id: fence-off-plc
  title: Fence the sender off from the PLC at the cell firewall
  description: For S7, Modbus or DNP3 writes from a machine that is not the HMI or the engineering station. Normal polling carries on.
  action: deny
  scope: connection
  effect: block
  seconds: 86400
  cost: medium
- id: key-to-run
  title: Turn the PLC key to RUN and set write protection
  description: Keeps unauthorised downloads and value changes out of the CPU without stopping the process.
  action: update
  scope: service
  cost: medium
- id: call-controls-engineer
  title: Call out the controls engineer
  description: They go online with the PLC or RTU and check readings and setpoints against the gauges in the field. Use when we cannot trust what SCADA shows and blocking could trip the process.
  action: investigate
  scope: service
  cost: low
- id: controlled-shutdown
  title: Bring the line to a controlled stop
  description: Only when people or equipment are in danger, for instance if a safety interlock has been defeated. We lose the batch.
  action: stop
  scope: service
  cost: high
- id: lock-mac-table
  title: Fix the MAC addresses on the managed switch
  description: For ARP spoofing or a duplicate IP, where some device poses as another to get in the middle. Bind each IP to its proper MAC and port.
  action: update
  scope: host
  cost: low
- id: shop-ban-visitor
  title: Ban the visitor's IP at the hosting firewall
  description: For bots and hackers on the internet that poke at the shop, hunt for config files or hammer the login.
  action: deny
  scope: source
  effect: block
  seconds: 86400
  cost: low
- id: shop-modsecurity
  title: Turn up the ModSecurity rules on the shop
  description: Catches SQL injection, script tags and commands smuggled into URLs, headers or forms.
  action: update
  scope: service
  cost: low
- id: shop-redeploy
  title: Redeploy the web site from Git
  description: Throws out any back door script that somebody uploaded and is using to run commands on the web server.
  action: restore
  scope: service
  cost: medium
- id: shop-under-attack
  title: Put the server behind the host's DDoS protection
  description: For when a flood of junk traffic from all over means that customers cannot get through.
  action: redirect
  scope: host
  seconds: 21600
  cost: medium
- id: shop-maintenance
  title: Put the shop in maintenance mode
  description: Nobody can order while it is on. Last resort if card details are being skimmed at checkout.
  action: deny
  scope: service
  effect: block
  seconds: 7200
  cost: high
- id: cap-connections
  title: Cap the connections and packet rate from that machine
  description: For one device that swamps a server or the uplink, or ties up all the web server's slots.
  action: deny
  scope: connection
  effect: limit
  seconds: 7200
  cost: low
- id: fail2ban
  title: Jail the client with fail2ban
  description: Too many wrong passwords on SSH, FTP or remote maintenance access.
  action: deny
  scope: connection
  effect: block
  seconds: 14400
  cost: low
- id: vendor-hotfix
  title: Get the supplier's security fix installed today
  description: Somebody is using a known hole in the server software to run their own code.
  action: update
  scope: service
  cost: medium
- id: change-windows-passwords
  title: Change the Windows and admin passwords used on that PC
  description: 'For stolen logins: passwords or hashes taken from the PC or the domain controller, or an admin account starting programs on other computers.'
  action: update
  scope: host
  cost: medium
  reversible: false
- id: separate-two-pcs
  title: Block traffic between the two internal machines
  description: For one of our computers attacking another, through file shares, remote administration or a vulnerable service.
  action: deny
  scope: connection
  effect: block
  seconds: 86400
  cost: medium
- id: restore-from-tape
  title: Rebuild the machine from last night's backup
  description: For ransomware, once files have been encrypted. Today's work on it is lost.
  action: restore
  scope: host
  cost: high
  reversible: false
- id: confirm-bank-details
  title: Have Accounts ring the supplier
  description: For emails that announce new bank details or push for an urgent payment.
  action: investigate
  scope: domain
  cost: low
