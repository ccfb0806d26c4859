---
condor_awx_name: HTCondor
condor_awx_organization: Default
condor_awx_nightly: audit
condor_awx_rrule: DTSTART;TZID=UTC:20260101T023000 RRULE:FREQ=DAILY;INTERVAL=1
condor_awx_forks: 50
condor_awx_slices: 1
condor_awx_settings: {}
condor_awx_triage: false
