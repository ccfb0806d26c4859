---
# Lists, numbers and choices are `raw`: the role reads them itself, so that the strings of `-e` and surveys work.
argument_specs:
  deliver:
    short_description: Deliver the report that a run has just written
    description:
      - The playbooks C(audit) and C(remediate) end with this. It also delivers in check mode.
    options: &delivery
      condor_report_dir:
        description: The controller's folder for the report and the plan. It is written in check mode too.
        type: str
        default: condor-report
      condor_report_host:
        description: The Linux host that has the web, metrics and slices folders. By default the controller has them.
        type: str
      condor_report_web_dir:
        description: >-
          A folder that a web server shows. It gets C(report.html), C(report.md) and C(report.json), readable by all.
          A report that had no last one is compared with the one that it replaces there.
        type: str
      condor_report_metrics_dir:
        description: The folder of a Prometheus textfile collector. It gets the metrics as C(poolkeeper.prom).
        type: str
      condor_report_slices_dir:
        description: >-
          Where the slices of a job meet. With it, C(audit) and C(remediate) leave their report there and deliver
          nothing else, and C(report) merges what it finds there, delivers that, and removes the parts.
        type: str
      condor_report_url:
        description: The address of the published page, for the first line of the mail.
        type: str
      condor_report_mail_to:
        description: Addresses to mail the report to, as a list or with commas.
        type: raw
      condor_report_mail_from:
        description: The sender. By default C(poolkeeper@) and the controller's host name.
        type: str
      condor_report_mail_when:
        description: >-
          V(always), or V(attention) for mail only if a leak is left, a person is needed, something is unknown or a
          host was not checked.
        type: raw
        default: always
      condor_report_mail_server:
        description: The SMTP server, which the controller must reach.
        type: str
        default: localhost
      condor_report_mail_port:
        description: Its port. By default 465 for V(tls), and else 25.
        type: raw
      condor_report_mail_security:
        description: >-
          V(starttls), V(tls) or V(none). By default V(none) for a server on the controller itself, and else
          V(starttls). The server's certificate is always verified.
        type: raw
      condor_report_mail_ca_file:
        description: The controller's file of the authorities to trust, in place of the system's.
        type: str
      condor_report_mail_user:
        description: The user to log in as.
        type: raw
      condor_report_mail_password:
        description: That user's password. It is only sent encrypted.
        type: raw
  main:
    short_description: Render a saved report again, or merge several, and deliver the result
    description:
      - It looks at no HTCondor host. It also writes and delivers in check mode.
    options:
      <<: *delivery
      condor_report_sources:
        description: >-
          Saved reports on the controller, as a list or with commas: files, their folders, or shell patterns. By
          default those in O(condor_report_slices_dir) if it is set, and else the one in O(condor_report_dir).
        type: raw
      condor_report_previous:
        description: >-
          The report to compare with. By default a merged report is compared with the C(report.json) that is already
          in the folder, and a single one keeps the comparison that it has.
        type: str
      condor_hosts:
        description: The host pattern that the slices ran on. A host of it that no slice reported is listed as failed.
        type: raw
        default: all
