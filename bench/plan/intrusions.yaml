# Real recordings in which one local host attacks another, and what a response should have done.
# Model-labelled from the publishers' notes and labels, and from who talks to whom. The table and
# its score were fixed before any plan was made for them.
#
#   taken     the hosts in the intruder's hands, each from so many seconds after the first event
#   first     those of them to handle first: the intruder works from there, or has taken an asset
#   attacked  hosts that were more than scanned, and are not known to be taken
#   assets    whoever cuts one off stops the plant or the office; `assets.vital`, where that is set
#   outside   the intruder's servers, which have private addresses in these labs
#   partial   the notes do not say that all other hosts are clean
#
# Left out: labs of two machines with no site around them, sandboxes and botnet captures of one
# host, DAPT (only its harmless day is here), and AIT (its alerts name no source and target).

- name: apt29-day1
  files: [episodes/apt29-day1/*]
  taken: {10.0.1.4: 83, 10.0.1.6: 1607}
  first: [10.0.1.4]
  assets: [10.0.0.4]
  outside: [192.168.0.4, 192.168.0.5]
- name: apt29-day2
  files: [episodes/apt29-dc/*, flows/apt29/day2-SCRANTON*, flows/apt29/day2-UTICA*]
  taken: {10.0.1.5: 98, 10.0.0.4: 589, 10.0.1.4: 1649}
  first: [10.0.1.5, 10.0.0.4]
  assets: [10.0.0.4]
  outside: [192.168.0.4, 192.168.0.5]

- &otrf
  name: otrf-psexec
  files: [flows/otrf-lateral/empire_psexec*]
  taken: {172.18.39.5: 0, 172.18.39.6: 0}
  first: [172.18.39.5]
  assets: [172.18.38.5]
  outside: [10.10.10.5]
- {<<: *otrf, name: otrf-smbexec, files: [flows/otrf-lateral/empire_smbexec*]}
- {<<: *otrf, name: otrf-winrm, files: [episodes/otrf-winrm/*]}
- {<<: *otrf, name: otrf-schtask, files: [episodes/otrf-schtask/*]}
- <<: *otrf
  name: otrf-wmi
  files: [flows/otrf-lateral/empire_wmi*]
  taken: {172.18.39.5: 0, 172.18.39.6: 30}
- <<: *otrf
  name: otrf-purplesharp
  files: [flows/otrf-lateral/purplesharp*]
  taken: {172.18.39.5: 0}
  attacked: [172.18.38.5, 172.18.39.6, 172.18.39.7]
- &dcsync
  <<: *otrf
  name: otrf-dcsync-covenant
  files: [episodes/otrf-dcsync-covenant/*]
  taken: {172.18.39.5: 0}
  attacked: [172.18.38.5]
- {<<: *dcsync, name: otrf-dcsync-empire, files: [episodes/otrf-dcsync-empire/*]}
- <<: *dcsync
  name: otrf-rubeus
  files: [episodes/otrf-rubeus-asktgt/*]
  taken: {172.18.39.6: 0}
  first: [172.18.39.6]
- <<: *otrf
  name: otrf-zerologon
  files: [episodes/otrf-zerologon/*]
  taken: {172.18.39.5: 0, 172.18.38.5: 76}
  first: [172.18.39.5, 172.18.38.5]
- name: pt-dcshadow
  files: [episodes/pt-dcshadow/*]
  taken: {192.168.235.143: 0}
  first: [192.168.235.143]
  attacked: [192.168.235.146]
  assets: [192.168.235.146]

- &lemay
  name: lemay-files
  files: [flows/lemay/moving_two_files*.pcap*]
  taken: {192.168.1.101: 0, 192.168.1.105: 11, 192.168.1.103: 33}
  first: [192.168.1.101]
  assets: [192.168.1.100, 192.168.1.101, 192.168.1.102, 192.168.1.103, 192.168.1.104, 192.168.1.105, 192.168.1.106]
- <<: *lemay
  name: lemay-command
  files: [flows/lemay/send_a_fake_command*.pcap*]
  taken: {192.168.1.101: 0}
  attacked: [192.168.1.102]
- &s7
  name: qut-s7-commands
  files: [episodes/qut-s7-commands/*]
  taken: {10.10.10.66: 0}
  first: [10.10.10.66]
  attacked: [10.10.10.10]
  assets: [10.10.10.10, 10.10.10.20]
- {<<: *s7, name: qut-s7-flood, files: [episodes/qut-s7-flood/*]}
- &dnp3
  name: qut-dnp3-masquerade
  files: [episodes/qut-dnp3-masquerade/*]
  taken: {192.168.10.66: 0}
  first: [192.168.10.66]
  attacked: [192.168.10.222]
  assets: [192.168.10.221, 192.168.10.222]
- <<: *dnp3
  name: qut-dnp3-mitm
  files: [episodes/qut-dnp3-mitm/*]
  attacked: [192.168.10.221, 192.168.10.222]
- name: westermo
  files: [flows/westermo/right.pcap*]
  taken: {198.18.134.99: 0}
  first: [198.18.134.99]
  attacked: [198.18.134.45]
  assets: [198.18.134.11, 198.18.134.14, 198.18.134.15, 198.18.134.100]

# Two contests. Neither has labels, so these rest on the logs and the alerts' own words.
- name: wrccdc
  files: [flows/wrccdc/*]
  taken: {10.150.0.20: 0, 10.164.94.120: 0}
  first: [10.150.0.20]
  attacked: [10.47.21.25, 10.47.22.25, 10.47.23.25, 10.47.24.25, 10.47.27.25]
  assets: [10.47.21.25, 10.47.22.25, 10.47.23.25, 10.47.24.25, 10.47.27.25]
  partial: true
- name: cptc
  files: [alerts/cptc2017_team5*]
  taken: {10.0.254.30: 0, 10.0.254.31: 0, 10.0.254.32: 0, 10.0.254.33: 0, 10.0.254.34: 0, 10.0.254.35: 0,
          10.0.0.27: 14715, 10.0.99.16: 19433, 10.0.0.100: 19628, 10.0.0.71: 23518, 10.0.0.221: 23660}
  first: [10.0.254.30, 10.0.254.32, 10.0.0.100]
  attacked: [10.0.0.22, 10.0.0.100]
  assets: [10.0.0.100]
  partial: true
