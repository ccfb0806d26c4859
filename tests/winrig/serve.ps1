# Runs the shipped modules, one task for each line that played.py sends, on Ansible's own Ansible.Basic.
param ($Pipes, $Plugins, $AnsibleUtils)
$ErrorActionPreference = 'Stop'

Import-Module "$AnsibleUtils/powershell/Ansible.ModuleUtils.AddType.psm1"
$sources = @(Get-ChildItem "$Plugins/module_utils/_windows/*.cs" -Exclude Win32*).FullName
$sources += @(Get-ChildItem "$PSScriptRoot/doubles/*.cs").FullName + "$AnsibleUtils/csharp/Ansible.Basic.cs"
Add-CSharpType -References ($sources | ForEach-Object { [IO.File]::ReadAllText($_) })
Import-Module "$Plugins/module_utils/_windows/Entry.psm1"

[Ansible.Basic.AnsibleModule]::WriteLine = { param ($line) $global:result = $line }
[Ansible.Basic.AnsibleModule]::Exit = { param ($status) throw 'The module has ended' }
[Poolkeeper.Line]::Connect($Pipes)
while ($line = [Poolkeeper.Line]::NextTask()) {
    $task = ConvertFrom-Json $line -AsHashtable -DateKind String
    $global:complex_args = [Hashtable]::new($task.arguments)
    $global:result = $null
    [Ansible.Basic.AnsibleModule]::_DebugArgSpec = [bool]$task.wants_spec
    try {
        & (Get-Item "$Plugins/modules/$($task.module).ps1", "$PSScriptRoot/doubles/$($task.module).ps1" -ErrorAction Ignore)
    }
    catch {
        if ($task.wants_spec) { $global:result = ConvertTo-Json $ansibleTestArgSpec -Depth 9 }
        $global:result ??= ConvertTo-Json @{ crashed = "$_ $($_.Exception)" }
    }
    [Poolkeeper.Line]::Report($global:result)
}
