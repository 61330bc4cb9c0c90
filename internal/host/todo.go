package host

import "context"

// TODO stands in where the task's Host is not handed in yet.
func TODO() *Host { return Local(context.Background()) }
