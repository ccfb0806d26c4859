# A module for tests only: one case of tests/policy_cases.yml, through the same option checks as a shipped module.
$spec = @{
    options = (Get-CondorSweepOption) + @{
        reader = @{ type = 'str' }
        typed = @{ type = $(if ($global:complex_args.reader -eq 'flag') { 'bool' } else { 'str' }) }
        min_age = @{ type = 'str' }
        budget_count = @{ type = 'int' }
        budget_percent = @{ type = 'float' }
        leaks = @{ type = 'list'; elements = 'dict' }
        live_jobs = @{ type = 'int' }
    }
}
$module = [Ansible.Basic.AnsibleModule]::Create($args, $spec)

Invoke-CondorStep -Module $module -Class ([Poolkeeper.PolicyCases]) -Step $(if ($module.Params.reader) { 'Read' } else { 'Run' })
