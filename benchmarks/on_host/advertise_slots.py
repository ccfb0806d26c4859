"""Prints made-up slot ads for condor_advertise. Their startds are at a loopback port on which nothing listens."""

import sys
import time

nodes, slots, schedd, cluster = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], sys.argv[4]
now = int(time.time())
for job in range(nodes * slots):
    node, slot = divmod(job, slots)
    address = f"<127.0.0.1:9?addrs=127.0.0.1-9&alias=node{node}.pool.test&noUDP&sock=startd_1234_abcd>"
    print(f"""MyType = "Machine"
Name = "slot1_{slot}@node{node}.pool.test"
Machine = "node{node}.pool.test"
MyAddress = "{address}"
MyCurrentTime = {now}
DynamicSlot = true
State = "Claimed"
Activity = "Busy"
Cpus = 1
Memory = 2048
JobId = "{cluster}.{job}"
GlobalJobId = "{schedd}#{cluster}.{job}#{now}"
JobStart = {now - 3600}
RemoteScheddName = "{schedd}"
PoolkeeperLeaks = 0
PoolkeeperUnknown = 0
PoolkeeperCheckedAt = {now}
RemoteUser = "alice@pool.test"
PublicClaimId = "{address}#1700000000#{job}#..."
""")
