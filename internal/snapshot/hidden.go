package snapshot

// StateLogHidden is the detail of the problem that the audit and the inquiry can both find.
const StateLogHidden = StateTopic + " is hidden: grant Describe on it"
