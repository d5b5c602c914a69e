package v1

type Tagged int
