# The trade's terms, and what each means in the plain words that signals use. A description is read
# with the meanings of its terms added, since the sentence encoder knows few of them.
industrial controller: plc rtu ied scada ot ics dcs bms modbus dnp3 s7 bacnet profinet iec opc
operator station of an industrial controller: hmi
writes to a controller: setpoint setpoints
command and control channel to a peer: c2 cnc callback callbacks rat rats implant implants backdoor backdoors trojan trojans botnet cobalt meterpreter sliver
command and control that checks in on a timer at regular intervals: beacon beacons beaconing
malware that uploads stolen data by mail, FTP or a post: stealer stealers infostealer infostealers keylogger keyloggers spyware
data sent or uploaded to an outside server: exfil exfiltration exfiltrate exfiltrated dlp leak leaks leakage
mining pool, Stratum: miner miners cryptominer cryptominers cryptomining cryptojacking coinminer xmrig monero crypto
encoded data in DNS queries, names or pings: tunnel tunnels tunnelling tunneling iodine dnscat covert
DNS queries for many new domains, names that do not exist: dga nxdomain
DNS queries for a name: rpz sinkhole sinkholing resolver resolvers lookup lookups hostname hostnames fqdn
dynamic DNS name: ddns
domain controller, directory: ad dc dcs ldap entra krbtgt
copy of the directory with its password hashes: dcsync ntds secretsdump
registered as a source of the directory: dcshadow
Kerberos service ticket under a weak cipher that is cracked: kerberoast kerberoasting roasting spn rc4
Kerberos ticket, signed in with a weak key or a stolen password hash: tgt kdc rubeus overpass pth
stored secrets, password hashes: mimikatz lsass sam ntlm
remote execution on another Windows host with administrator credentials: psexec winrm wmi dcom schtasks lateral laterally pivot pivoting impacket
Windows file sharing and services: smb cifs rpc eternalblue
Netlogon exploit of a domain controller: zerologon
login service: ssh rdp telnet vnc sshd logon logons signin
wrong passwords, authentication refused at a login service: brute bruteforce spraying stuffing guessing fail2ban lockout
login, account: mfa 2fa otp sso
requests to a web server with injected SQL, commands or code: waf modsecurity sqli xss lfi rfi injection owasp
request with code or an expression for the server to evaluate, exploit: log4shell log4j jndi rce deserialization ognl
exploit of a software vulnerability in a server: cve hotfix vuln unpatched
script put on a web server, to which a client posts commands: webshell webshells php jsp aspx
web requests: http url urls website wordpress apache nginx iis tomcat
probing many different hosts or ports: nmap masscan recon reconnaissance portscan sweep sweeps scanner scanners scanning
high volume of packets exhausting bandwidth, flood: dos ddos syn amplification scrubbing blackhole rtbh volumetric flooding
two machines claim one address, answers that were not asked for: arp mac spoofing spoofed poisoning mitm dai
pings: icmp ping
mail: smtp
outbound to the internet: egress
external source inbound: ingress
