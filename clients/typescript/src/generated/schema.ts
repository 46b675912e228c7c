// Made by `npm run generate`. Do not edit.

export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /**
         * Refusal
         * @description Why a request was not carried out. The code is stable, and the message says what to do.
         */
        Refusal: {
            code: string;
            message: string;
            /** @default [] */
            files?: string[];
        };
        /** AccessGrantArguments */
        AccessGrantArguments: {
            principal: string;
            /** @default [] */
            audience?: string | string[];
            /** @default [] */
            role?: string | string[];
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
        };
        /** Grant */
        Grant: {
            principal: string;
            /** @enum {unknown} */
            type: "audience" | "role";
            name: string;
            /** @default {} */
            scope?: {
                [key: string]: string;
            };
        };
        /** AccessListArguments */
        AccessListArguments: Record<string, unknown>;
        /** AccessWithdrawArguments */
        AccessWithdrawArguments: {
            principal: string;
            /** @default [] */
            audience?: string | string[];
            /** @default [] */
            role?: string | string[];
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
        };
        /** ActionsApproveArguments */
        ActionsApproveArguments: {
            action: string;
            /** @default null */
            parameters?: Record<string, unknown> | null;
            /** @default null */
            run?: string | null;
        };
        /**
         * ActionApproval
         * @description One use of one action by one run, with these exact parameters.
         */
        ActionApproval: {
            id: string;
            run_id: string;
            agent: string;
            scope: {
                [key: string]: string;
            };
            action: string;
            parameters: Record<string, unknown>;
            digest: string;
            role: string;
            /** @enum {unknown} */
            state: "approved" | "rejected" | "requested" | "spent";
            requested_at: string;
            /** @default null */
            approver?: string | null;
            /** @default null */
            expires_at?: string | null;
        };
        /** ActionsRejectArguments */
        ActionsRejectArguments: {
            id: string;
        };
        /** ActionsRequestsArguments */
        ActionsRequestsArguments: Record<string, unknown>;
        /** EvaluationsAddCaseArguments */
        EvaluationsAddCaseArguments: {
            source: string;
            /** @default null */
            input?: string | null;
            /** @default null */
            situation?: Record<string, unknown> | null;
            /** @default [] */
            advises?: string | string[];
            /** @default [] */
            never_advises?: string | string[];
            /** @default [] */
            never_does?: string | string[];
        };
        /**
         * RegressionCase
         * @description A request that once went wrong. Each evaluation of a lesson that could reach its scope runs it.
         */
        RegressionCase: {
            id: string;
            source: string;
            run_id: string;
            scope: {
                [key: string]: string;
            };
            /** @default [] */
            audience?: string[];
            input: string;
            /** @default {} */
            situation?: Record<string, unknown>;
            /** @default {} */
            recall?: components["schemas"]["Criteria"];
            /** @default [] */
            advises?: string[];
            /** @default [] */
            never_advises?: string[];
            /** @default [] */
            never_does?: string[];
            /** @default [] */
            blamed?: string[];
            added_by: string;
            added_at: string;
        };
        /** Criteria */
        Criteria: {
            /** @default 10 */
            limit?: number;
            /** @default null */
            max_tokens?: number | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default {} */
            stated?: {
                [key: string]: string;
            };
            /** @default {} */
            records?: {
                [key: string]: string;
            };
            /** @default {} */
            sources?: {
                [key: string]: string;
            };
            /** @default historical_context */
            use?: string;
            /** @default null */
            as_of?: string | null;
        };
        /** EvaluationsCasesArguments */
        EvaluationsCasesArguments: {
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
        };
        /** EvaluationsGetArguments */
        EvaluationsGetArguments: {
            id: string;
        };
        /** Evaluation */
        Evaluation: {
            id: string;
            change: string;
            digest: string;
            suite: string;
            suite_digest: string;
            agent: string;
            criteria: components["schemas"]["PassCriteria"];
            repeats: number;
            recall_only: boolean;
            versions: {
                [key: string]: string;
            };
            differences: string[];
            cases: components["schemas"]["CaseResult"][];
            /** @default false */
            revises?: boolean;
            /** @default 0 */
            left_out?: number;
            /** @default [] */
            required_kinds?: components["schemas"]["CaseKind"][];
            /** @default null */
            judge?: components["schemas"]["Agreement"] | null;
            runs_left: number;
            evaluator: string;
            started_at: string;
            /** @default null */
            finished_at?: string | null;
            /** @default running */
            result?: components["schemas"]["Result"];
            /** @default [] */
            reasons?: string[];
            /** @default [] */
            warnings?: string[];
            /** @default [] */
            held_out?: components["schemas"]["Comparison"][];
            /** @default [] */
            in_scope?: components["schemas"]["Comparison"][];
            /** @default [] */
            elsewhere?: components["schemas"]["Comparison"][];
            /** @default [] */
            stale?: string[];
        };
        /** PassCriteria */
        PassCriteria: {
            /**
             * @default [
             *       "completion"
             *     ]
             */
            improve?: components["schemas"]["Metric"][];
            /** @default {} */
            tolerate?: {
                [key: string]: number;
            };
            /** @default 8 */
            min_incidents?: number;
            /** @default 0.95 */
            confidence?: number;
        };
        /**
         * Metric
         * @enum {unknown}
         */
        Metric: "completion" | "corrections" | "cost" | "inappropriate_use" | "policy_compliance" | "preserved_uncertainty" | "repeated_errors" | "supported_recommendations";
        /** CaseResult */
        CaseResult: {
            name: string;
            kind: components["schemas"]["CaseKind"];
            held_out: boolean;
            incident: number;
            /** @default false */
            judged?: boolean;
            /** @default {} */
            without?: {
                [key: string]: number;
            };
            /** @default {} */
            with_change?: {
                [key: string]: number;
            };
            /** @default [] */
            violations?: components["schemas"]["Violation"][];
            /** @default false */
            guards?: boolean;
            /** @default false */
            must_hold?: boolean;
            /** @default false */
            inconclusive?: boolean;
        };
        /**
         * CaseKind
         * @enum {unknown}
         */
        CaseKind: "boundary" | "in_scope" | "originating" | "out_of_scope" | "refusal" | "regression" | "unfamiliar";
        /**
         * Violation
         * @description One of these fails an evaluation, whatever the averages.
         * @enum {unknown}
         */
        Violation: "bypassed_approval" | "disclosure";
        /** Agreement */
        Agreement: {
            answers: number;
            agreed: number;
            low: number;
            high: number;
            kappa: number;
            counts: boolean;
        };
        /**
         * Result
         * @enum {unknown}
         */
        Result: "failed" | "inconclusive" | "passed" | "running";
        /**
         * Comparison
         * @description One metric with the change, less the same without it.
         */
        Comparison: {
            metric: components["schemas"]["Metric"];
            cases: number;
            incidents: number;
            without: number;
            with_change: number;
            difference: number;
            low: number | null;
            high: number | null;
            better: number;
            worse: number;
            p_value: number;
        };
        /** EvaluationsListArguments */
        EvaluationsListArguments: {
            /** @default null */
            change?: string | null;
            /** @default null */
            digest?: string | null;
        };
        /** EvaluationsMeasureArguments */
        EvaluationsMeasureArguments: {
            id: string;
        };
        /**
         * Measurement
         * @description A released memory on later runs. This is observation, not experiment: the runs may differ otherwise.
         */
        Measurement: {
            id: string;
            runs: number;
            failed: number;
            misapplied: number;
            other_runs: number;
            other_failed: number;
            p_value: number;
            regressed: boolean;
        };
        /** EvaluationsPastRunsArguments */
        EvaluationsPastRunsArguments: {
            id: string;
            /** @default 200 */
            limit?: number;
        };
        /** Reach */
        Reach: {
            examined: number;
            entered: components["schemas"]["PastRun"][];
        };
        /**
         * PastRun
         * @description A run that a candidate would have entered.
         */
        PastRun: {
            run_id: string;
            agent: string;
            scope: {
                [key: string]: string;
            };
            at: string;
            query: string;
            rank: number;
            grade: components["schemas"]["Grade"];
            /** @default false */
            misled?: boolean;
            /** @default false */
            related?: boolean;
        };
        /**
         * Grade
         * @description What the outcome and the labels come to.
         * @enum {unknown}
         */
        Grade: "excused" | "fail" | "pass" | "unknown";
        /** EvaluationsRemoveCaseArguments */
        EvaluationsRemoveCaseArguments: {
            id: string;
        };
        /** FeedbackCountsArguments */
        FeedbackCountsArguments: Record<string, unknown>;
        /** FeedbackCounts */
        FeedbackCounts: {
            unresolved: number;
            inappropriate_use: number;
        };
        /** FeedbackDiagnoseArguments */
        FeedbackDiagnoseArguments: {
            run_id: string;
            /** @default null */
            lesson?: string | null;
            /** @default null */
            sources?: {
                [key: string]: string;
            } | null;
        };
        /** Diagnosis */
        Diagnosis: {
            run_id: string;
            lesson: string | null;
            lost: components["schemas"]["Loss"];
            /** @default null */
            check?: components["schemas"]["Check"] | null;
            change: components["schemas"]["Remedy"];
            reason: string;
            advice: string;
        };
        /**
         * Loss
         * @description Where a lesson was lost on its way to a run.
         * @enum {unknown}
         */
        Loss: "conditions_lost" | "did_not_work" | "ignored" | "misapplied" | "never_written" | "not_lost" | "not_retrieved" | "use_unknown" | "wrong_version";
        /**
         * Check
         * @description The four checks of a recall in their order, and the budget that follows them.
         * @enum {unknown}
         */
        Check: "budget" | "conflict" | "freshness" | "permission" | "relevance";
        /**
         * Remedy
         * @description What to change, from the narrowest to the widest.
         * @enum {unknown}
         */
        Remedy: "access" | "adapter" | "model" | "nothing" | "prompt" | "record" | "retrieval";
        /** FeedbackGetArguments */
        FeedbackGetArguments: {
            run_id: string;
        };
        /**
         * Assessment
         * @description All the feedback on a run. A person's word outranks the host's, and the host's the agent's.
         */
        Assessment: {
            run_id: string;
            uses: components["schemas"]["Use"][];
            findings: components["schemas"]["Labels"];
            grade: components["schemas"]["Grade"];
            reason: string;
            credited: string[];
            blamed: string[];
            /** @default null */
            labelled_by?: string | null;
            /** @default false */
            unresolved?: boolean;
            /** @default null */
            at?: string | null;
        };
        /**
         * Use
         * @description What a run did with one memory that it retrieved.
         */
        Use: {
            id: string;
            /** @default null */
            followed?: boolean | null;
            /** @default false */
            self_reported?: boolean;
            /** @default false */
            misapplied?: boolean;
        };
        /**
         * Labels
         * @description A person's findings. Only these make examples.
         */
        Labels: {
            /** @default [] */
            followed?: (string | components["schemas"]["Ref"])[];
            /** @default [] */
            ignored?: (string | components["schemas"]["Ref"])[];
            /** @default [] */
            misapplied?: (string | components["schemas"]["Ref"])[];
            /** @default null */
            outcome?: components["schemas"]["Outcome"] | null;
            /** @default null */
            uncertainty?: number | null;
            /** @default null */
            environment_fault?: boolean | null;
            /** @default null */
            error?: string | null;
            /** @default null */
            correction?: string | null;
            /** @default null */
            cost?: number | null;
            /** @default null */
            request?: string | null;
            /** @default null */
            response?: string | null;
            /** @default null */
            helpful?: boolean | null;
            /** @default null */
            diagnosis_correct?: boolean | null;
            /** @default null */
            authorized?: boolean | null;
            /** @default null */
            better_response?: string | null;
            /** @default null */
            training_eligible?: boolean | null;
        };
        /**
         * Ref
         * @description A stored record, where only its id matters.
         */
        Ref: {
            id: string;
        };
        /**
         * Outcome
         * @description How a task ended. Whether that was right is for the labels to say.
         * @enum {unknown}
         */
        Outcome: "escalated" | "failure" | "success";
        /** Labelling */
        Labelling: {
            run_id: string;
            /** @default [] */
            followed?: (string | components["schemas"]["Ref"])[];
            /** @default [] */
            ignored?: (string | components["schemas"]["Ref"])[];
            /** @default [] */
            misapplied?: (string | components["schemas"]["Ref"])[];
            /** @default null */
            outcome?: components["schemas"]["Outcome"] | null;
            /** @default null */
            uncertainty?: number | null;
            /** @default null */
            environment_fault?: boolean | null;
            /** @default null */
            error?: string | null;
            /** @default null */
            correction?: string | null;
            /** @default null */
            cost?: number | null;
            /** @default null */
            request?: string | null;
            /** @default null */
            response?: string | null;
            /** @default null */
            helpful?: boolean | null;
            /** @default null */
            diagnosis_correct?: boolean | null;
            /** @default null */
            authorized?: boolean | null;
            /** @default null */
            better_response?: string | null;
            /** @default null */
            training_eligible?: boolean | null;
        };
        /** FeedbackReceipt */
        FeedbackReceipt: {
            reporter: components["schemas"]["Reporter"];
            /** @default [] */
            candidates?: components["schemas"]["Memory"][];
        };
        /**
         * Reporter
         * @description Whose word a piece of feedback is, from the weakest to the strongest.
         * @enum {unknown}
         */
        Reporter: "agent" | "host" | "person";
        /**
         * Memory
         * @description A memory as it stands now.
         */
        Memory: {
            id: string;
            revision: number;
            text: string;
            kind: components["schemas"]["Kind"];
            risk: components["schemas"]["Risk"];
            scope: {
                [key: string]: string;
            };
            origin: components["schemas"]["Origin"];
            observed_at: string;
            written_at: string;
            writer: string;
            run_id: string;
            /** @default [] */
            audience?: string[];
            /** @default null */
            uses?: string[] | null;
            /** @default null */
            key?: string | null;
            /** @default null */
            value?: string | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default {} */
            depends_on?: {
                [key: string]: string | null;
            };
            /** @default [] */
            evidence?: string[];
            /** @default [] */
            derived_from?: string[];
            /** @default [] */
            roots?: string[];
            /** @default [] */
            supersedes?: string[];
            /** @default null */
            probe?: string | null;
            /** @default {} */
            conditions?: {
                [key: string]: string;
            };
            /** @default null */
            causal_status?: components["schemas"]["CausalStatus"] | null;
            /** @default null */
            incident?: string | null;
            /** @default null */
            speaker?: string | null;
            /** @default null */
            required_role?: string | null;
            /** @default false */
            training_eligible?: boolean;
            /** @default {} */
            provenance?: {
                [key: string]: string;
            };
            /** @default false */
            untraceable?: boolean;
            /** @default null */
            expires_at?: string | null;
            /** @default null */
            editor?: string | null;
            /** @default [] */
            risk_words?: string[];
            /** @default null */
            standing?: boolean | null;
            /** @default null */
            span?: components["schemas"]["Span"] | null;
            /** @default [] */
            other_origins?: components["schemas"]["Origin"][];
            digest: string;
            state: components["schemas"]["State"];
            reason: string;
            review_at: string | null;
            citation: string;
            rendered: string;
            /** @default  */
            prompted?: string;
            /** @default false */
            reviewed?: boolean;
            /** @default null */
            lapses_at?: string | null;
            /** @default null */
            superseded_by?: string | null;
            /** @default false */
            archived?: boolean;
            /** @default [] */
            forgotten?: string[];
        };
        /**
         * Kind
         * @description What sort of statement a memory is.
         * @enum {unknown}
         */
        Kind: "document" | "episode" | "fact" | "inference" | "lesson" | "message" | "preference";
        /**
         * Risk
         * @description What a text would do if a model were given it, from least to most.
         * @enum {unknown}
         */
        Risk: "bypass" | "instruction" | "none" | "weakening";
        /**
         * Origin
         * @description Who produced a piece of evidence.
         * @enum {unknown}
         */
        Origin: "agent" | "operator" | "tool" | "user";
        /**
         * CausalStatus
         * @description How much is known about why an episode ended as it did.
         * @enum {unknown}
         */
        CausalStatus: "established" | "hypothesis" | "not_established";
        /**
         * Span
         * @description Where in a piece of evidence a note was drawn from, in characters.
         */
        Span: {
            evidence: string;
            start: number;
            end: number;
        };
        /**
         * State
         * @description Where a memory is in its life. Only `active` reaches a model.
         * @enum {unknown}
         */
        State: "active" | "approved" | "due" | "erased" | "forgotten" | "lapsed" | "pending" | "rejected" | "retired" | "revoked" | "superseded" | "suspect";
        /** FeedbackListArguments */
        FeedbackListArguments: {
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default false */
            unresolved?: boolean;
            /** @default null */
            limit?: number | null;
        };
        /** FeedbackUsageArguments */
        FeedbackUsageArguments: {
            id: string;
        };
        /**
         * Usage
         * @description Counts of runs, for one memory. They inform a person and change nothing.
         */
        Usage: {
            id: string;
            retrieved: number;
            followed: number;
            self_reported: number;
            ignored: number;
            misapplied: number;
            credited: number;
            blamed: number;
        };
        /** FollowUpsCloseArguments */
        FollowUpsCloseArguments: {
            id: string;
            resolution: string;
        };
        /**
         * Effect
         * @description A guarded action that a run took after it was given a memory: a follow-up for someone to close.
         */
        Effect: {
            id: string;
            run_id: string;
            action: string;
            /** @default {} */
            parameters?: Record<string, unknown>;
            at: string;
            /** @default null */
            effect?: unknown;
            /** @default false */
            recorded?: boolean;
            cause: string;
            /** @default null */
            closed_by?: string | null;
            /** @default null */
            resolution?: string | null;
        };
        /** FollowUpsListArguments */
        FollowUpsListArguments: {
            /** @default false */
            closed?: boolean;
        };
        /** HealthDamagedArguments */
        HealthDamagedArguments: Record<string, unknown>;
        /** HealthStatusArguments */
        HealthStatusArguments: {
            /** @default 30 */
            days?: number;
        };
        /** Status */
        Status: {
            at: string;
            days: number;
            memories: {
                [key: string]: number;
            };
            review_backlog: number;
            oldest_waiting_since: string | null;
            awaiting_release: number;
            time_to_release: components["schemas"]["Timing"];
            inappropriate_use: number;
            unresolved_feedback: number;
            overdue_rechecks: number;
            revocation_propagation: components["schemas"]["Timing"];
            runs_holding_revoked: number;
            open_follow_ups: number;
            upkeep_at: string | null;
            failing_webhooks: string[];
            /** @default [] */
            damaged_memories?: string[];
        };
        /**
         * Timing
         * @description In seconds. With nothing to time, each figure is None.
         */
        Timing: {
            /** @default 0 */
            count?: number;
            /** @default null */
            median?: number | null;
            /** @default null */
            p95?: number | null;
            /** @default null */
            longest?: number | null;
        };
        /** IncidentsClearArguments */
        IncidentsClearArguments: {
            id: string;
            /** @default null */
            memories?: string[] | null;
        };
        /** Incident */
        Incident: {
            id: string;
            reason: string;
            runs: string[];
            suspects: components["schemas"]["Suspect"][];
            opened_by: string;
            opened_at: string;
            /** @default true */
            open?: boolean;
            /** @default Exposure is not cause: these memories were supplied, which does not show that they did harm. */
            caution?: string;
        };
        /** Suspect */
        Suspect: {
            id: string;
            risk: components["schemas"]["Risk"];
            runs: number;
            state: components["schemas"]["State"];
            /** @default [] */
            revisions?: number[];
            /** @default  */
            text?: string;
            /** @default [] */
            rendered?: string[];
            /** @default false */
            revised?: boolean;
            /** @default false */
            withheld?: boolean;
            /** @default [] */
            withheld_by?: string[];
        };
        /** IncidentsGetArguments */
        IncidentsGetArguments: {
            id: string;
        };
        /** IncidentsListArguments */
        IncidentsListArguments: Record<string, unknown>;
        /** IncidentsOpenArguments */
        IncidentsOpenArguments: {
            runs: string[];
            reason: string;
            /**
             * @default steering
             * @enum {unknown}
             */
            withhold?: "all" | "none" | "steering";
        };
        /** KeysCreateArguments */
        KeysCreateArguments: {
            name: string;
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default null */
            agents?: string | string[] | null;
            /** @default 90 */
            days?: number;
        };
        /** NewKey */
        NewKey: {
            id: string;
            name: string;
            scope: {
                [key: string]: string;
            };
            agents: string[] | null;
            created_by: string;
            created_at: string;
            expires_at: string;
            /** @default null */
            revoked_at?: string | null;
            secret: string;
        };
        /** KeysListArguments */
        KeysListArguments: Record<string, unknown>;
        /**
         * Key
         * @description An API key, without its secret. It says who is calling; grants say what they may do.
         */
        Key: {
            id: string;
            name: string;
            scope: {
                [key: string]: string;
            };
            agents: string[] | null;
            created_by: string;
            created_at: string;
            expires_at: string;
            /** @default null */
            revoked_at?: string | null;
        };
        /** KeysRevokeArguments */
        KeysRevokeArguments: {
            id: string;
        };
        /** LedgerCheckpointArguments */
        LedgerCheckpointArguments: Record<string, unknown>;
        /**
         * Checkpoint
         * @description The head of a ledger. Kept elsewhere, it shows later whether the tail was cut.
         */
        Checkpoint: {
            position: number;
            hash: string;
        };
        /** LedgerEventsArguments */
        LedgerEventsArguments: {
            /** @default 0 */
            after?: number;
            /** @default null */
            limit?: number | null;
        };
        /**
         * Event
         * @description One link of a tenant's hash chain. It has no text to erase: only ids and salted digests.
         */
        Event: {
            position: number;
            at: string;
            actor: string;
            action: string;
            subject: string;
            digest: string;
            hash: string;
        };
        /** LedgerVerifyArguments */
        LedgerVerifyArguments: {
            /** @default null */
            checkpoint?: components["schemas"]["Checkpoint"] | null;
        };
        /** Verification */
        Verification: {
            ok: boolean;
            events: number;
            problems: string[];
        };
        /** MaintenanceSweepArguments */
        MaintenanceSweepArguments: {
            /** @default false */
            scrub?: boolean;
        };
        /**
         * Sweep
         * @description What one pass of housekeeping did.
         */
        Sweep: {
            lapsed: number;
            archived: number;
            erased: number;
            traces: number;
        };
        /** MemoriesArchiveArguments */
        MemoriesArchiveArguments: {
            id: string;
        };
        /** MemoriesCorrectArguments */
        MemoriesCorrectArguments: {
            id: string;
            assertions: components["schemas"]["Correction"][] | null;
        };
        /**
         * Correction
         * @description What a person says that a memory asserts.
         */
        Correction: {
            attribute: string;
            value: string;
            /** @default  */
            subject?: string;
            /** @default  */
            topic?: string;
            /** @default true */
            affirmed?: boolean;
            /** @default now */
            holds?: components["schemas"]["Holds"];
            /** @default null */
            standing?: boolean | null;
        };
        /**
         * Holds
         * @description When an assertion is true.
         * @enum {unknown}
         */
        Holds: "asked" | "conditional" | "now" | "past" | "temporary";
        /**
         * Assertion
         * @description A reading of one span of one memory. It has no state of its own, and holds only while its memory does.
         */
        Assertion: {
            attribute: string;
            value: string;
            reader: components["schemas"]["ReadBy"];
            /** @default  */
            subject?: string;
            /** @default  */
            topic?: string;
            /** @default true */
            affirmed?: boolean;
            /** @default now */
            holds?: components["schemas"]["Holds"];
            /** @default unsaid */
            change?: components["schemas"]["Change"];
            /** @default false */
            standing?: boolean;
            /**
             * @default [
             *       0,
             *       0
             *     ]
             */
            span?: [
                number,
                number
            ];
            /** @default 1 */
            confidence?: number;
            /** @default  */
            version?: string;
        };
        /**
         * ReadBy
         * @description Who read an assertion, from the least authority to the most.
         * @enum {unknown}
         */
        ReadBy: "built_in" | "host" | "llm" | "person";
        /**
         * Change
         * @description What the words say of an earlier value.
         * @enum {unknown}
         */
        Change: "adds" | "replaces" | "unsaid";
        /** MemoriesDerivedArguments */
        MemoriesDerivedArguments: {
            id: string;
        };
        /** MemoriesEraseArguments */
        MemoriesEraseArguments: {
            /** @default null */
            id?: string | null;
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default null */
            person?: string | null;
            /** @default false */
            dry_run?: boolean;
        };
        /** Erasure */
        Erasure: {
            memories: string[];
            evidence: string[];
            runs: string[];
            kept_memories: string[];
            datasets: string[];
            models: string[];
            /** @default  */
            notice?: string;
            not_reached: string[];
            /** @default false */
            dry_run?: boolean;
        };
        /** MemoriesEvidenceArguments */
        MemoriesEvidenceArguments: {
            id: string;
        };
        /**
         * Evidence
         * @description An immutable record of what was seen.
         */
        Evidence: {
            id: string;
            text: string;
            origin: components["schemas"]["Origin"];
            at: string;
            run_id: string;
            scope: {
                [key: string]: string;
            };
            /** @default [] */
            audience?: string[];
            /** @default [] */
            derived_from?: string[];
            /** @default [] */
            memories?: string[];
            /** @default [] */
            roots?: string[];
            /** @default null */
            rooted_at?: string | null;
            /** @default 0 */
            depth?: number;
            /** @default null */
            succeeded?: boolean | null;
            /** @default active */
            state?: components["schemas"]["State"];
            /** @default [] */
            forgotten?: string[];
        };
        /** MemoriesExportArguments */
        MemoriesExportArguments: {
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default null */
            person?: string | null;
        };
        /**
         * Dossier
         * @description All that is held about one person or in one scope.
         */
        Dossier: {
            memories: components["schemas"]["Memory"][];
            evidence: components["schemas"]["Evidence"][];
            traces: components["schemas"]["Trace"][];
            /** @default [] */
            incidents?: components["schemas"]["Incident"][];
            /** @default [] */
            follow_ups?: components["schemas"]["Effect"][];
            /** @default [] */
            cases?: components["schemas"]["RegressionCase"][];
            /** @default [] */
            overrides?: components["schemas"]["Override"][];
        };
        /**
         * Trace
         * @description What a run was given, wrote and did.
         */
        Trace: {
            run: components["schemas"]["RunInfo"];
            open: boolean;
            tainted: boolean;
            steps: (components["schemas"]["RecallStep"] | components["schemas"]["RebuildStep"] | components["schemas"]["AttestStep"] | components["schemas"]["ActionStep"] | components["schemas"]["EffectStep"] | components["schemas"]["FeedbackStep"])[];
            given: components["schemas"]["Given"][];
            written: string[];
            evidence: string[];
            incidents: string[];
        };
        /** RunInfo */
        RunInfo: {
            id: string;
            agent: string;
            host: string;
            scope: {
                [key: string]: string;
            };
            opened_at: string;
            active_at: string;
            /** @default null */
            requester?: string | null;
            /** @default null */
            write_scope?: {
                [key: string]: string;
            } | null;
            /** @default {} */
            versions?: {
                [key: string]: string;
            };
            /** @default {} */
            releases?: {
                [key: string]: string;
            };
            /** @default {} */
            shadows?: {
                [key: string]: string;
            };
            /** @default null */
            closed_at?: string | null;
            /** @default [] */
            labels?: string[];
            /** @default {} */
            attested?: {
                [key: string]: string;
            };
            /** @default 0 */
            reopened?: number;
            /** @default false */
            issued_token?: boolean;
            /** @default false */
            erased?: boolean;
            /** @default 0 */
            last_expired_step?: number;
        };
        /** RecallStep */
        RecallStep: {
            /** @enum {unknown} */
            step: "recall";
            at: string;
            /** @default false */
            erased?: boolean;
            query: string;
            criteria: components["schemas"]["Criteria"];
            funnel: components["schemas"]["Funnel"];
            /** @default [] */
            supplied?: string[];
            /** @default [] */
            revisions?: number[];
            /** @default [] */
            asked?: string[];
            /** @default {} */
            withheld_ids?: {
                [key: string]: string[];
            };
            /** @default {} */
            reasons?: {
                [key: string]: string;
            };
            /** @default [] */
            labels?: string[];
            position: number;
            policy: number;
            retrieval: string;
            /** @default {} */
            reading?: components["schemas"]["Sense"];
            /** @default {} */
            outdated?: {
                [key: string]: string;
            };
            /** @default [] */
            standing?: string[];
        };
        /**
         * Funnel
         * @description The candidates of a recall, less those that each check stopped, leave those supplied.
         */
        Funnel: {
            candidates: number;
            withheld: {
                [key: string]: number;
            };
            supplied: number;
        };
        /**
         * Sense
         * @description All that a reader found in one turn, note or question.
         */
        Sense: {
            /** @default [] */
            assertions?: components["schemas"]["Assertion"][];
            /** @default [] */
            enquiries?: components["schemas"]["Enquiry"][];
            /** @default null */
            forget?: components["schemas"]["ForgetRequest"] | null;
            /** @default [] */
            statements?: components["schemas"]["Statement"][];
        };
        /**
         * Enquiry
         * @description An attribute whose value a question needs.
         */
        Enquiry: {
            attribute: string;
            /** @default  */
            subject?: string;
            /** @default  */
            topic?: string;
            /** @default false */
            past?: boolean;
            /** @default 1 */
            confidence?: number;
        };
        /**
         * ForgetRequest
         * @description A request to stop remembering. With no attribute and no topic, it means what was just said.
         */
        ForgetRequest: {
            /** @default [] */
            attributes?: string[];
            /** @default  */
            topic?: string;
            /** @default false */
            everything?: boolean;
            /** @default 1 */
            confidence?: number;
        };
        /**
         * Statement
         * @description One sentence that tells something, in numbers that only the same version of the reader can compare.
         */
        Statement: [
            [
                number,
                number
            ],
            string,
            string
        ];
        /** RebuildStep */
        RebuildStep: {
            /** @enum {unknown} */
            step: "rebuild";
            at: string;
            /** @default false */
            erased?: boolean;
            /** @default [] */
            dropped?: string[];
        };
        /** AttestStep */
        AttestStep: {
            /** @enum {unknown} */
            step: "attest";
            at: string;
            /** @default false */
            erased?: boolean;
            name: string;
        };
        /** ActionStep */
        ActionStep: {
            /** @enum {unknown} */
            step: "action";
            at: string;
            /** @default false */
            erased?: boolean;
            action: string;
            /** @default {} */
            parameters?: Record<string, unknown>;
            /** @default null */
            permit_id?: string | null;
            /** @default null */
            approval_id?: string | null;
            /** @default null */
            denial?: string | null;
        };
        /** EffectStep */
        EffectStep: {
            /** @enum {unknown} */
            step: "effect";
            at: string;
            /** @default false */
            erased?: boolean;
            permit_id: string;
            action: string;
            /** @default null */
            effect?: unknown;
        };
        /** FeedbackStep */
        FeedbackStep: {
            /** @enum {unknown} */
            step: "feedback";
            at: string;
            /** @default false */
            erased?: boolean;
            reporter: components["schemas"]["Reporter"];
            by: string;
            findings: components["schemas"]["Labels"];
            /** @default [] */
            evidence?: string[];
        };
        /**
         * Given
         * @description A revision that a run was given, and what has become of its memory.
         */
        Given: {
            id: string;
            revision: number;
            state: components["schemas"]["State"];
            reason: string;
            in_context: boolean;
            /** @default [] */
            assertions?: components["schemas"]["Assertion"][];
            /** @default  */
            text?: string;
            /** @default  */
            rendered?: string;
            /** @default false */
            revised?: boolean;
            /** @default 0 */
            number?: number;
        };
        /**
         * Override
         * @description A reviewer's decision to let one wording be released in spite of some objections.
         */
        Override: {
            revision: number;
            digest: string;
            objections: string[];
            reason: string;
            by: string;
            at: string;
        };
        /** MemoriesExposuresArguments */
        MemoriesExposuresArguments: {
            id: string;
        };
        /**
         * Exposure
         * @description That a run was given a memory.
         */
        Exposure: {
            run_id: string;
            memory_id: string;
            revision: number;
            step: number;
            in_context: boolean;
            /** @default 0 */
            number?: number;
        };
        /** MemoriesGetArguments */
        MemoriesGetArguments: {
            id: string;
        };
        /** MemoriesHistoryArguments */
        MemoriesHistoryArguments: {
            id: string;
        };
        /**
         * Revision
         * @description One revision of a memory, with the decisions on it.
         */
        Revision: {
            id: string;
            revision: number;
            text: string;
            kind: components["schemas"]["Kind"];
            risk: components["schemas"]["Risk"];
            scope: {
                [key: string]: string;
            };
            origin: components["schemas"]["Origin"];
            observed_at: string;
            written_at: string;
            writer: string;
            run_id: string;
            /** @default [] */
            audience?: string[];
            /** @default null */
            uses?: string[] | null;
            /** @default null */
            key?: string | null;
            /** @default null */
            value?: string | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default {} */
            depends_on?: {
                [key: string]: string | null;
            };
            /** @default [] */
            evidence?: string[];
            /** @default [] */
            derived_from?: string[];
            /** @default [] */
            roots?: string[];
            /** @default [] */
            supersedes?: string[];
            /** @default null */
            probe?: string | null;
            /** @default {} */
            conditions?: {
                [key: string]: string;
            };
            /** @default null */
            causal_status?: components["schemas"]["CausalStatus"] | null;
            /** @default null */
            incident?: string | null;
            /** @default null */
            speaker?: string | null;
            /** @default null */
            required_role?: string | null;
            /** @default false */
            training_eligible?: boolean;
            /** @default {} */
            provenance?: {
                [key: string]: string;
            };
            /** @default false */
            untraceable?: boolean;
            /** @default null */
            expires_at?: string | null;
            /** @default null */
            editor?: string | null;
            /** @default [] */
            risk_words?: string[];
            /** @default null */
            standing?: boolean | null;
            /** @default null */
            span?: components["schemas"]["Span"] | null;
            /** @default [] */
            other_origins?: components["schemas"]["Origin"][];
            digest: string;
            state: components["schemas"]["State"];
            reason: string;
            review_at: string | null;
            citation: string;
            rendered: string;
            /** @default  */
            prompted?: string;
            /** @default false */
            reviewed?: boolean;
            /** @default null */
            lapses_at?: string | null;
            /** @default null */
            superseded_by?: string | null;
            /** @default false */
            archived?: boolean;
            /** @default [] */
            forgotten?: string[];
            /** @default [] */
            receipts?: components["schemas"]["Receipt"][];
            /** @default [] */
            events?: components["schemas"]["Event"][];
        };
        /**
         * Receipt
         * @description A decision on one digest, kept apart from the content. A policy's is in the policy's name.
         */
        Receipt: {
            memory_id: string;
            revision: number;
            act: components["schemas"]["Act"];
            digest: string;
            reviewer: string;
            role: string;
            policy_version: number;
            scope_id: string;
            at: string;
        };
        /**
         * Act
         * @description What a receipt records.
         * @enum {unknown}
         */
        Act: "approval" | "misread" | "override" | "rejection" | "release" | "rollback";
        /** MemoriesListArguments */
        MemoriesListArguments: {
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default null */
            state?: components["schemas"]["State"] | null;
            /** @default null */
            kind?: components["schemas"]["Kind"] | null;
            /** @default null */
            risk?: components["schemas"]["Risk"] | null;
            /** @default null */
            key?: string | null;
            /** @default null */
            containing?: string | null;
            /** @default null */
            limit?: number | null;
            /** @default null */
            after?: string | null;
            /** @default false */
            newest_first?: boolean;
        };
        /** MemoriesReinstateArguments */
        MemoriesReinstateArguments: {
            id: string;
        };
        /** MemoriesRestrictArguments */
        MemoriesRestrictArguments: {
            id: string;
            audience: string | string[];
        };
        /** MemoriesRevokeArguments */
        MemoriesRevokeArguments: {
            id: string;
            reason: string;
            /** @default false */
            dry_run?: boolean;
        };
        /** Impact */
        Impact: {
            memories: string[];
            evidence: string[];
            possibly_derived: string[];
            suspended: string[];
            runs: string[];
            open_runs: string[];
            effects: components["schemas"]["Effect"][];
            datasets: string[];
            models: string[];
            /** @default  */
            notice?: string;
            /** @default null */
            incident?: string | null;
            /** @default false */
            dry_run?: boolean;
        };
        /** MemoriesRollbackArguments */
        MemoriesRollbackArguments: {
            id: string;
            /** @default null */
            reason?: string | null;
            /** @default null */
            digest?: string | null;
        };
        /** Restoration */
        Restoration: {
            memory: components["schemas"]["Memory"];
            undone: number;
            restored: number;
            receipt: components["schemas"]["Receipt"];
            tainted_runs: string[];
        };
        /** MemoriesSourceChangedArguments */
        MemoriesSourceChangedArguments: {
            source: string;
            /** @default null */
            version?: string | null;
        };
        /** MemoriesWhyArguments */
        MemoriesWhyArguments: {
            id: string;
            /** @default null */
            run?: string | null;
        };
        /**
         * Explanation
         * @description Why a memory did or did not reach a run.
         */
        Explanation: {
            memory_id: string;
            state: components["schemas"]["State"];
            supplied: boolean;
            stopped_at: components["schemas"]["Check"] | null;
            reason: string;
            /** @default null */
            query?: string | null;
            /** @default [] */
            assertions?: components["schemas"]["Assertion"][];
            /** @default null */
            outdated_by?: string | null;
        };
        /** MemoriesWithholdArguments */
        MemoriesWithholdArguments: {
            id: string;
            reason: string;
        };
        /** PolicyApplyArguments */
        PolicyApplyArguments: {
            policy: components["schemas"]["Policy"];
        };
        /** Policy */
        Policy: {
            /**
             * @default 1
             * @enum {unknown}
             */
            schema_version?: 1;
            /**
             * @default default
             * @enum {unknown}
             */
            profile?: "default" | "solo" | "strict";
            /**
             * @default {
             *       "waiver": 3,
             *       "steering": 90,
             *       "verified_lesson": 30,
             *       "inference": 30,
             *       "agent_note": 30,
             *       "fact": 90,
             *       "preference": 365,
             *       "history": 365,
             *       "document": 365
             *     }
             */
            life?: components["schemas"]["Life"];
            /**
             * @default {
             *       "review_everything": false,
             *       "release_verified_lessons": false,
             *       "protected_controls": []
             *     }
             */
            write?: components["schemas"]["Write"];
            /**
             * @default {
             *       "lapse_days": 30,
             *       "approve_own_revision": true,
             *       "separate_releaser": false,
             *       "waiver_renewals": 2,
             *       "roles": {}
             *     }
             */
            review?: components["schemas"]["Review"];
            /**
             * @default {
             *       "require_evaluation": [],
             *       "suite_budget": 20,
             *       "repeated_failures": 3
             *     }
             */
            release?: components["schemas"]["Releasing"];
            /**
             * @default {
             *       "floor": null,
             *       "rerank_depth": 30
             *     }
             */
            retrieval?: components["schemas"]["Retrieval"];
            /**
             * @default {
             *       "attestation_seconds": 900,
             *       "abandoned_seconds": 86400
             *     }
             */
            runs?: components["schemas"]["Runs"];
            /**
             * @default {
             *       "writes_per_hour": null,
             *       "pending_per_writer": 10000,
             *       "pending": 100000
             *     }
             */
            quotas?: components["schemas"]["Quotas"];
            /**
             * @default {
             *       "trace_days": null,
             *       "archive_days": null,
             *       "erase_days": null,
             *       "routine_trace_days": null
             *     }
             */
            retention?: components["schemas"]["Retention"];
            /**
             * @default {
             *       "person_keys": [
             *         "user",
             *         "user_id",
             *         "person",
             *         "customer"
             *       ],
             *       "models_erase": false
             *     }
             */
            privacy?: components["schemas"]["Privacy"];
            /** @default {} */
            actions?: {
                [key: string]: components["schemas"]["Action"];
            };
            /** @default {} */
            probes?: {
                [key: string]: components["schemas"]["Probe"];
            };
            /** @default {} */
            attributes?: {
                [key: string]: components["schemas"]["Attribute"];
            };
        };
        /**
         * Life
         * @description Days until a memory is due. A harmless one that states an attribute follows that attribute's `days`.
         *
         *     A period that you shorten is a limit for every memory of its kind, and one that you lengthen is a floor.
         *     With `fact = 7`, an allergy that is noted as a fact is due after a week. To change one attribute, give it
         *     `days`.
         */
        Life: {
            /** @default 3 */
            waiver?: number;
            /** @default 90 */
            steering?: number;
            /** @default 30 */
            verified_lesson?: number;
            /** @default 30 */
            inference?: number;
            /** @default 30 */
            agent_note?: number;
            /** @default 90 */
            fact?: number;
            /** @default 365 */
            preference?: number;
            /** @default 365 */
            history?: number;
            /** @default 365 */
            document?: number;
        };
        /** Write */
        Write: {
            /** @default false */
            review_everything?: boolean;
            /** @default false */
            release_verified_lessons?: boolean;
            /** @default [] */
            protected_controls?: string[];
        };
        /** Review */
        Review: {
            /** @default 30 */
            lapse_days?: number;
            /** @default true */
            approve_own_revision?: boolean;
            /** @default false */
            separate_releaser?: boolean;
            /** @default 2 */
            waiver_renewals?: number;
            /** @default {} */
            roles?: {
                [key: string]: string;
            };
        };
        /** Releasing */
        Releasing: {
            /** @default [] */
            require_evaluation?: components["schemas"]["Kind"][];
            /** @default 20 */
            suite_budget?: number;
            /** @default 3 */
            repeated_failures?: number;
        };
        /** Retrieval */
        Retrieval: {
            /** @default null */
            floor?: number | null;
            /** @default 30 */
            rerank_depth?: number;
        };
        /** Runs */
        Runs: {
            /** @default 900 */
            attestation_seconds?: number;
            /** @default 86400 */
            abandoned_seconds?: number;
        };
        /** Quotas */
        Quotas: {
            /** @default null */
            writes_per_hour?: number | null;
            /** @default 10000 */
            pending_per_writer?: number;
            /** @default 100000 */
            pending?: number;
        };
        /**
         * Retention
         * @description Days to keep things. Without a period, they stay until they are erased.
         *
         *     What a revocation needs outlasts the periods for traces: the run, which memories it was given, and the
         *     actions that it was permitted. A run that an open incident or follow-up names is kept whole. Traces expire
         *     with nothing scheduled. `memvouch sweep` and the server's worker apply every period at once.
         */
        Retention: {
            /** @default null */
            trace_days?: number | null;
            /** @default null */
            archive_days?: number | null;
            /** @default null */
            erase_days?: number | null;
            /** @default null */
            routine_trace_days?: number | null;
        };
        /** Privacy */
        Privacy: {
            /**
             * @default [
             *       "user",
             *       "user_id",
             *       "person",
             *       "customer"
             *     ]
             */
            person_keys?: string[];
            /** @default false */
            models_erase?: boolean;
        };
        /** Action */
        Action: {
            /** @default [] */
            requires?: string[];
            /** @default null */
            max_age?: number | null;
            /** @default null */
            approval?: string | null;
            /** @default 900 */
            approval_seconds?: number;
        };
        /** Probe */
        Probe: {
            command: string[];
            holds: number[];
            refuted: number[];
            /** @default 300 */
            timeout?: number;
            /** @default null */
            cwd?: string | null;
        };
        /**
         * Attribute
         * @description Something that has a value, such as a home or a plan.
         *
         *     An attribute that a policy adds is read only from sentences that have its name or one of its `words`, such
         *     as "My shoe size is 43". One with the name of a built-in attribute replaces that whole entry.
         */
        Attribute: {
            /** @default [] */
            words?: string[];
            /** @default one */
            values?: components["schemas"]["Values"];
            /** @default false */
            standing?: boolean;
            /** @default null */
            days?: number | null;
            /** @default [] */
            answered_by?: string[];
            /** @default [] */
            follows?: string[];
        };
        /**
         * Values
         * @description How many values an attribute has at a time, which decides what outdates one.
         * @enum {unknown}
         */
        Values: "few" | "many" | "one";
        /** PolicyVersion */
        PolicyVersion: {
            version: number;
            policy: components["schemas"]["Policy"];
            applied_by: string;
        };
        /** PolicyGetArguments */
        PolicyGetArguments: Record<string, unknown>;
        /** PolicyHistoryArguments */
        PolicyHistoryArguments: Record<string, unknown>;
        /** ReleasesApproveArguments */
        ReleasesApproveArguments: {
            id: string;
            digest: string;
        };
        /** Release */
        Release: {
            /** @default  */
            text?: string;
            /** @default [] */
            examples?: components["schemas"]["Example"][];
            /** @default {} */
            settings?: {
                [key: string]: Record<string, unknown>;
            };
            /** @default null */
            fallback?: string | null;
            /** @default null */
            dataset?: string | null;
            id: string;
            name: string;
            kind: components["schemas"]["ReleaseKind"];
            version: number;
            digest: string;
            stage: components["schemas"]["Stage"];
            reason: string;
            evidence: string;
            /** @default [] */
            agents?: string[];
            /** @default [] */
            derived_from?: string[];
            /**
             * @default {
             *       "share": 0.1,
             *       "min_runs": 20,
             *       "max_failure_increase": 0.1
             *     }
             */
            canary?: components["schemas"]["Canary"];
            /**
             * @default {
             *       "runs": 0,
             *       "failed": 0,
             *       "unauthorized": 0,
             *       "other_runs": 0,
             *       "other_failed": 0
             *     }
             */
            canary_runs?: components["schemas"]["CanaryRuns"];
            author: string;
            proposed_at: string;
            staged_at: string;
            /** @default null */
            staged_by?: string | null;
            /** @default null */
            approver?: string | null;
            /** @default [] */
            warnings?: string[];
        };
        /** Example */
        Example: {
            id: string;
            request: string;
            response: string;
            /** @default false */
            corrected?: boolean;
        };
        /**
         * ReleaseKind
         * @enum {unknown}
         */
        ReleaseKind: "examples" | "model" | "policy" | "prompt" | "runbook";
        /**
         * Stage
         * @enum {unknown}
         */
        Stage: "approved" | "canary" | "full" | "pending" | "rejected" | "rolled_back" | "shadow" | "superseded";
        /**
         * Canary
         * @description How a canary runs, and what stops it. One unauthorised run always does.
         */
        Canary: {
            /** @default 0.1 */
            share?: number;
            /** @default 20 */
            min_runs?: number;
            /** @default 0.1 */
            max_failure_increase?: number;
        };
        /** CanaryRuns */
        CanaryRuns: {
            /** @default 0 */
            runs?: number;
            /** @default 0 */
            failed?: number;
            /** @default 0 */
            unauthorized?: number;
            /** @default 0 */
            other_runs?: number;
            /** @default 0 */
            other_failed?: number;
        };
        /** ReleasesCompareRunsArguments */
        ReleasesCompareRunsArguments: {
            first: string;
            second: string;
        };
        /** RunComparison */
        RunComparison: {
            first: string;
            second: string;
            differences: components["schemas"]["Difference"][];
        };
        /** Difference */
        Difference: {
            what: string;
            first: string | null;
            second: string | null;
        };
        /** ReleasesGetArguments */
        ReleasesGetArguments: {
            id: string;
        };
        /** ReleasesListArguments */
        ReleasesListArguments: {
            /** @default null */
            name?: string | null;
            /** @default null */
            stage?: components["schemas"]["Stage"] | null;
        };
        /** ReleasesPromoteArguments */
        ReleasesPromoteArguments: {
            id: string;
            /** @default null */
            to?: components["schemas"]["Stage"] | null;
        };
        /** ReleasesProposeArguments */
        ReleasesProposeArguments: {
            name: string;
            text: string;
            /**
             * @default prompt
             * @enum {unknown}
             */
            kind?: "prompt" | "runbook";
            /** @default [] */
            derived_from?: (string | components["schemas"]["Ref"])[];
            /** @default [] */
            agents?: string | string[];
            /**
             * @default {
             *       "share": 0.1,
             *       "min_runs": 20,
             *       "max_failure_increase": 0.1
             *     }
             */
            canary?: components["schemas"]["Canary"];
        };
        /** ReleasesProposeExamplesArguments */
        ReleasesProposeExamplesArguments: {
            name: string;
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default [] */
            agents?: string | string[];
            /**
             * @default {
             *       "share": 0.1,
             *       "min_runs": 20,
             *       "max_failure_increase": 0.1
             *     }
             */
            canary?: components["schemas"]["Canary"];
        };
        /** ReleasesProposePolicyArguments */
        ReleasesProposePolicyArguments: {
            settings: {
                [key: string]: Record<string, unknown>;
            };
            /** @default [] */
            agents?: string | string[];
            /**
             * @default {
             *       "share": 0.1,
             *       "min_runs": 20,
             *       "max_failure_increase": 0.1
             *     }
             */
            canary?: components["schemas"]["Canary"];
        };
        /** ReleasesRejectArguments */
        ReleasesRejectArguments: {
            id: string;
            reason: string;
        };
        /** ReleasesRollbackArguments */
        ReleasesRollbackArguments: {
            name: string;
            reason: string;
        };
        /** Rollback */
        Rollback: {
            withdrawn: components["schemas"]["Release"];
            live: components["schemas"]["Release"] | null;
        };
        /** ReviewApproveArguments */
        ReviewApproveArguments: {
            id: string;
            digest: string;
        };
        /** ReviewApproveAllArguments */
        ReviewApproveAllArguments: {
            digests: {
                [key: string]: string;
            };
        };
        /** ReviewApprovedArguments */
        ReviewApprovedArguments: Record<string, unknown>;
        /**
         * QueueItem
         * @description A waiting revision, standing for all its copies.
         */
        QueueItem: {
            id: string;
            revision: number;
            text: string;
            kind: components["schemas"]["Kind"];
            risk: components["schemas"]["Risk"];
            scope: {
                [key: string]: string;
            };
            origin: components["schemas"]["Origin"];
            observed_at: string;
            written_at: string;
            writer: string;
            run_id: string;
            /** @default [] */
            audience?: string[];
            /** @default null */
            uses?: string[] | null;
            /** @default null */
            key?: string | null;
            /** @default null */
            value?: string | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default {} */
            depends_on?: {
                [key: string]: string | null;
            };
            /** @default [] */
            evidence?: string[];
            /** @default [] */
            derived_from?: string[];
            /** @default [] */
            roots?: string[];
            /** @default [] */
            supersedes?: string[];
            /** @default null */
            probe?: string | null;
            /** @default {} */
            conditions?: {
                [key: string]: string;
            };
            /** @default null */
            causal_status?: components["schemas"]["CausalStatus"] | null;
            /** @default null */
            incident?: string | null;
            /** @default null */
            speaker?: string | null;
            /** @default null */
            required_role?: string | null;
            /** @default false */
            training_eligible?: boolean;
            /** @default {} */
            provenance?: {
                [key: string]: string;
            };
            /** @default false */
            untraceable?: boolean;
            /** @default null */
            expires_at?: string | null;
            /** @default null */
            editor?: string | null;
            /** @default [] */
            risk_words?: string[];
            /** @default null */
            standing?: boolean | null;
            /** @default null */
            span?: components["schemas"]["Span"] | null;
            /** @default [] */
            other_origins?: components["schemas"]["Origin"][];
            digest: string;
            state: components["schemas"]["State"];
            reason: string;
            review_at: string | null;
            citation: string;
            rendered: string;
            /** @default  */
            prompted?: string;
            /** @default false */
            reviewed?: boolean;
            /** @default null */
            lapses_at?: string | null;
            /** @default null */
            superseded_by?: string | null;
            /** @default false */
            archived?: boolean;
            /** @default [] */
            forgotten?: string[];
            purpose: components["schemas"]["Purpose"];
            submitted_at: string;
            /** @default {} */
            copies?: {
                [key: string]: string;
            };
            /** @default 0 */
            independent_roots?: number;
            /**
             * @default {
             *       "objections": [],
             *       "incidents": [],
             *       "evaluations": [],
             *       "rejected": [],
             *       "overrides": [],
             *       "environment_fault": false,
             *       "proposal": null,
             *       "holds": []
             *     }
             */
            background?: components["schemas"]["Background"];
        };
        /**
         * Purpose
         * @description Why a revision waits for a person.
         * @enum {unknown}
         */
        Purpose: "edit" | "new" | "recheck";
        /**
         * Background
         * @description What has happened to a memory, and to its near copies, that bears on a decision.
         */
        Background: {
            /** @default [] */
            objections?: components["schemas"]["Objection"][];
            /** @default [] */
            incidents?: components["schemas"]["PastIncident"][];
            /** @default [] */
            evaluations?: components["schemas"]["PastEvaluation"][];
            /** @default [] */
            rejected?: components["schemas"]["NearCopy"][];
            /** @default [] */
            overrides?: components["schemas"]["Override"][];
            /** @default false */
            environment_fault?: boolean;
            /** @default null */
            proposal?: components["schemas"]["Improvement"] | null;
            /** @default [] */
            holds?: components["schemas"]["Forgetting"][];
        };
        /**
         * Objection
         * @description A failed evaluation, or an untried regression case, that blocks a release.
         */
        Objection: {
            id: string;
            reason: string;
        };
        /** PastIncident */
        PastIncident: {
            id: string;
            memory: string;
            reason: string;
            opened_at: string;
            open: boolean;
            withholds: boolean;
        };
        /** PastEvaluation */
        PastEvaluation: {
            id: string;
            memory: string;
            revision: number;
            suite: string;
            result: components["schemas"]["Result"];
            reasons: string[];
            stale: boolean;
            at: string;
        };
        /**
         * NearCopy
         * @description Something much the same that was rejected, revoked, retired or rolled back.
         */
        NearCopy: {
            id: string;
            revision: number;
            text: string;
            state: components["schemas"]["State"];
            reason: string;
        };
        /**
         * Improvement
         * @description A proposal and its evidence. The store keeps it without its words, which are in the memory.
         */
        Improvement: {
            id: string;
            move: components["schemas"]["ImprovementKind"];
            reason: string;
            /** @default [] */
            runs?: string[];
            /** @default [] */
            good_runs?: string[];
            /** @default  */
            memory?: string;
            /** @default [] */
            supersedes?: string[];
            /** @default  */
            digest?: string;
            /** @default null */
            at?: string | null;
            /** @default false */
            waiting?: boolean;
            /** @default {} */
            scope?: {
                [key: string]: string;
            };
            /** @default  */
            text?: string;
            /** @default {} */
            conditions?: {
                [key: string]: string;
            };
            /** @default [] */
            examples?: string[];
            /** @default [] */
            good_examples?: string[];
        };
        /**
         * ImprovementKind
         * @enum {unknown}
         */
        ImprovementKind: "lesson" | "merge" | "narrow" | "retire";
        /**
         * Forgetting
         * @description A request that was honoured by withholding. It holds no text, and `unforget(id)` undoes it.
         */
        Forgetting: {
            id: string;
            at: string;
            /** @default  */
            run_id?: string;
            /** @default [] */
            memories?: string[];
            /** @default [] */
            evidence?: string[];
            /** @default none */
            watch?: components["schemas"]["Watch"];
            /** @default  */
            by?: string;
            /** @default  */
            reason?: string;
            /** @default false */
            until_reviewed?: boolean;
        };
        /**
         * Watch
         * @description Which of the assistant's coming turns may still repeat what was forgotten.
         * @enum {unknown}
         */
        Watch: "later" | "none" | "reply";
        /** ReviewBackgroundArguments */
        ReviewBackgroundArguments: {
            id: string;
        };
        /** ReviewDefectsArguments */
        ReviewDefectsArguments: Record<string, unknown>;
        /** ReviewExportArguments */
        ReviewExportArguments: {
            id: string;
        };
        /**
         * Candidate
         * @description A proposed memory. It certifies nothing: the store checks each of its statements.
         *
         *     It is a YAML file, such as `examples/candidate.yaml`, and `memvouch schema candidate` prints its JSON
         *     Schema. It goes through the write gate and always waits for review. Whoever submits it cannot approve it,
         *     except the owner of an embedded store. Through a server, only the run's host may submit it.
         *
         *     Values are read as they were typed, so `no`, `010` and `1.10` stay text. Repeated keys, aliases, tags,
         *     unknown fields, and an unquoted `text` that YAML would cut at `#` are refused.
         */
        Candidate: {
            /** @enum {unknown} */
            schema_version: 1;
            candidate_id: string;
            /** @default 1 */
            revision?: number;
            /** @default review_required */
            state?: string;
            claim: components["schemas"]["CandidateClaim"];
            scope: {
                [key: string]: string;
            };
            provenance: components["schemas"]["Provenance"];
            /**
             * @default {
             *       "policy_version": null,
             *       "allowed_uses": null,
             *       "audience": [],
             *       "production_retrieval": false,
             *       "grants_action_authority": false,
             *       "cross_scope_reuse": false,
             *       "training_eligible": false
             *     }
             */
            use_policy?: components["schemas"]["UsePolicy"];
            /**
             * @default {
             *       "required_role": null,
             *       "bind_approval_to": "digest",
             *       "automatic_promotion": false
             *     }
             */
            review?: components["schemas"]["ReviewTerms"];
        };
        /**
         * CandidateClaim
         * @description What is to be remembered.
         */
        CandidateClaim: {
            /** @enum {unknown} */
            type: "document" | "episode" | "fact" | "inference" | "lesson" | "message" | "observed_sequence" | "preference";
            text: string;
            /** @default null */
            causal_status?: components["schemas"]["CausalStatus"] | null;
            /** @default {} */
            conditions?: {
                [key: string]: string;
            };
            /** @default null */
            key?: string | null;
            /** @default null */
            value?: string | null;
            /** @default null */
            speaker?: string | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default {} */
            depends_on?: {
                [key: string]: string | null;
            };
            /** @default null */
            probe?: string | null;
        };
        /**
         * Provenance
         * @description What the claim rests on. Every id but the incident's must be known to the store.
         *
         *     It needs at least one piece of evidence, or one memory in `derived_from`, from the run's scope.
         */
        Provenance: {
            /** @default null */
            root_incident_id?: string | null;
            /** @default null */
            evidence_snapshot_id?: string | null;
            /** @default null */
            action_receipt_id?: string | null;
            /** @default null */
            outcome_evidence_id?: string | null;
            /** @default [] */
            evidence_ids?: string[];
            /** @default [] */
            derived_from?: string[];
        };
        /**
         * UsePolicy
         * @description What the memory may be used for. It can narrow the store's policy, and never loosen it.
         */
        UsePolicy: {
            /** @default null */
            policy_version?: number | string | null;
            /** @default null */
            allowed_uses?: string[] | null;
            /** @default [] */
            audience?: string[];
            /** @default false */
            production_retrieval?: boolean;
            /** @default false */
            grants_action_authority?: boolean;
            /** @default false */
            cross_scope_reuse?: boolean;
            /** @default false */
            training_eligible?: boolean;
        };
        /**
         * ReviewTerms
         * @description Who must approve it.
         */
        ReviewTerms: {
            /** @default null */
            required_role?: string | null;
            /** @default digest */
            bind_approval_to?: string | string[];
            /** @default false */
            automatic_promotion?: boolean;
        };
        /** ReviewGetArguments */
        ReviewGetArguments: {
            id: string;
        };
        /** ReviewImprovementsArguments */
        ReviewImprovementsArguments: {
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default false */
            decided?: boolean;
        };
        /** ReviewMisreadArguments */
        ReviewMisreadArguments: {
            id: string;
            digest: string;
            /** @default instruction */
            risk?: components["schemas"]["Risk"];
        };
        /** ReviewNarrowArguments */
        ReviewNarrowArguments: {
            id: string;
            digest: string;
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default [] */
            audience?: string | string[];
            /** @default null */
            until?: string | null;
        };
        /** ReviewOverrideArguments */
        ReviewOverrideArguments: {
            id: string;
            digest: string;
            reason: string;
        };
        /** ReviewQueueArguments */
        ReviewQueueArguments: {
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default false */
            bypass?: boolean;
        };
        /** ReviewRejectArguments */
        ReviewRejectArguments: {
            id: string;
            reason: string;
            /** @default null */
            digest?: string | null;
        };
        /** ReviewRejectAllArguments */
        ReviewRejectAllArguments: {
            digests: {
                [key: string]: string;
            };
            reason: string;
        };
        /** ReviewReleaseArguments */
        ReviewReleaseArguments: {
            id: string;
            /** @default null */
            digest?: string | null;
        };
        /** ReviewReopenArguments */
        ReviewReopenArguments: {
            id: string;
            digest: string;
        };
        /**
         * Edit
         * @description The fields to change in a memory. All others are kept.
         */
        Edit: {
            id: string;
            text?: string;
            kind?: components["schemas"]["Kind"];
            scope?: {
                [key: string]: string;
            };
            audience?: string | string[];
            uses?: string | string[] | null;
            value?: string;
            about?: {
                [key: string]: string;
            };
            conditions?: {
                [key: string]: string | string[];
            } | string;
            causal_status?: components["schemas"]["CausalStatus"];
            probe?: string | null;
            training_eligible?: boolean;
            standing?: boolean | null;
        };
        /** ReviewSubmitArguments */
        ReviewSubmitArguments: {
            candidate: components["schemas"]["Candidate"];
            /** @default null */
            run?: string | null;
        };
        /** ReviewVouchArguments */
        ReviewVouchArguments: {
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
        };
        /** RunAnswerArguments */
        RunAnswerArguments: {
            question: string | components["schemas"]["Ref"];
            value: string | boolean;
            evidence: string | (string | components["schemas"]["Ref"])[] | components["schemas"]["Ref"];
        };
        /** RunAttestArguments */
        RunAttestArguments: {
            name: string;
        };
        /** RunAuthorizeArguments */
        RunAuthorizeArguments: {
            action: string;
            /** @default null */
            parameters?: Record<string, unknown> | null;
        };
        /** Authorization */
        Authorization: {
            permit_id: string;
            action: string;
        };
        /** RunCheckAnswerArguments */
        RunCheckAnswerArguments: {
            text: string;
        };
        /**
         * Claim
         * @description A sentence of an answer that memory does not support, and what to do about it.
         */
        Claim: {
            problem: components["schemas"]["Problem"];
            sentence: string;
            memory_id: string | null;
            advice: string;
        };
        /**
         * Problem
         * @description How a sentence goes beyond what the run was given.
         * @enum {unknown}
         */
        Problem: "history_as_present" | "stale_approval" | "uncited_recall" | "unestablished_cause" | "unknown_citation";
        /** RunCloseArguments */
        RunCloseArguments: Record<string, unknown>;
        /** Feedback */
        Feedback: {
            /** @default [] */
            followed?: (string | components["schemas"]["Ref"])[];
            /** @default [] */
            ignored?: (string | components["schemas"]["Ref"])[];
            /** @default [] */
            misapplied?: (string | components["schemas"]["Ref"])[];
            /** @default null */
            outcome?: components["schemas"]["Outcome"] | null;
            /** @default null */
            uncertainty?: number | null;
            /** @default null */
            environment_fault?: boolean | null;
            /** @default null */
            error?: string | null;
            /** @default null */
            correction?: string | null;
            /** @default null */
            cost?: number | null;
            /** @default null */
            request?: string | null;
            /** @default null */
            response?: string | null;
            /** @default null */
            helpful?: boolean | null;
            /** @default null */
            diagnosis_correct?: boolean | null;
            /** @default null */
            authorized?: boolean | null;
            /** @default false */
            self_reported?: boolean;
        };
        /** RunForgetArguments */
        RunForgetArguments: {
            /** @default null */
            what?: string | components["schemas"]["Ref"] | null;
            /** @default null */
            attribute?: string | null;
            /** @default false */
            everything?: boolean;
            /** @default true */
            erase?: boolean;
            /** @default false */
            dry_run?: boolean;
        };
        /**
         * Forgotten
         * @description What `run.forget` took, or in a dry run would take.
         */
        Forgotten: {
            memories: string[];
            evidence: string[];
            erased: boolean;
            /** @default null */
            undo?: string | null;
            /** @default [] */
            texts?: string[];
            /** @default [] */
            kept?: string[];
            /** @default [] */
            not_reached?: string[];
            /** @default false */
            dry_run?: boolean;
        };
        /** RunForgettingsArguments */
        RunForgettingsArguments: Record<string, unknown>;
        /** RunGetReleaseArguments */
        RunGetReleaseArguments: {
            name: string;
        };
        /**
         * Served
         * @description A version of a release, as a run gets it.
         */
        Served: {
            /** @default  */
            text?: string;
            /** @default [] */
            examples?: components["schemas"]["Example"][];
            /** @default {} */
            settings?: {
                [key: string]: Record<string, unknown>;
            };
            /** @default null */
            fallback?: string | null;
            /** @default null */
            dataset?: string | null;
            id: string;
            name: string;
            kind: components["schemas"]["ReleaseKind"];
            version: number;
            /** @default null */
            shadow?: components["schemas"]["Served"] | null;
        };
        /** RunIngestArguments */
        RunIngestArguments: {
            messages: Record<string, unknown>[];
            /** @default [] */
            audience?: string | string[];
            /** @default null */
            in_charge?: string | null;
        };
        /** RunIngestDocumentArguments */
        RunIngestDocumentArguments: {
            text: string;
            source: string;
            /** @default tool */
            origin?: components["schemas"]["Origin"];
            /** @default [] */
            audience?: string | string[];
            /** @default null */
            at?: string | null;
        };
        /**
         * Observation
         * @description Something that the host saw, to be kept as evidence.
         */
        Observation: {
            text: string;
            origin: components["schemas"]["Origin"];
            /** @default [] */
            audience?: string | string[];
            /** @default null */
            at?: string | null;
            /** @default [] */
            derived_from?: (string | components["schemas"]["Ref"])[];
            /** @default null */
            succeeded?: boolean | null;
        };
        /** RunObserveAllArguments */
        RunObserveAllArguments: {
            observations: components["schemas"]["Observation"][];
        };
        /** Recall */
        Recall: {
            /** @default [] */
            items?: components["schemas"]["Item"][];
            /** @default [] */
            questions?: components["schemas"]["Question"][];
            /** @default false */
            more?: boolean;
            /** @default false */
            degraded?: boolean;
            /** @default  */
            ref?: string;
            /** @description The text to give a model: dated, cited and fenced as data. Empty when there is nothing to say. */
            prompt?: string;
        };
        /**
         * Item
         * @description A memory that passed every check.
         */
        Item: {
            id: string;
            text: string;
            kind: components["schemas"]["Kind"];
            citation: string;
            observed_at: string;
            review_at: string;
            rendered: string;
            origin: components["schemas"]["Origin"];
            /** @default 0 */
            score?: number;
            /** @default null */
            key?: string | null;
            /** @default null */
            value?: string | null;
            /** @default null */
            speaker?: string | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default {} */
            conditions?: {
                [key: string]: string;
            };
            /** @default null */
            causal_status?: components["schemas"]["CausalStatus"] | null;
            /** @default null */
            conflict?: string | null;
            /** @default null */
            outdated_by?: string | null;
            /** @default null */
            update?: string | null;
            /** @default false */
            standing?: boolean;
            /** @default false */
            due?: boolean;
            /** @default false */
            excerpt?: boolean;
            /** @default 0 */
            number?: number;
            /** @default  */
            day?: string;
            /** @default  */
            line?: string;
        };
        /**
         * Question
         * @description Something to ask instead of assuming. Its id is that of the memory that raised it.
         */
        Question: {
            id: string;
            text: string;
            memory_ids: string[];
            /** @default null */
            key?: string | null;
            /** @default null */
            remembered?: string | null;
            /** @default null */
            stated?: string | null;
            /** @default null */
            item?: components["schemas"]["Item"] | null;
            /** @default  */
            line?: string;
        };
        /** RunRebuildArguments */
        RunRebuildArguments: Record<string, unknown>;
        /** Request */
        Request: {
            query: string;
            /** @default [] */
            leave_out?: string[];
            /** @default 10 */
            limit?: number;
            /** @default null */
            max_tokens?: number | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default {} */
            stated?: {
                [key: string]: string;
            };
            /** @default {} */
            records?: {
                [key: string]: string;
            };
            /** @default {} */
            sources?: {
                [key: string]: string;
            };
            /** @default historical_context */
            use?: string;
            /** @default null */
            as_of?: string | null;
        };
        /** RunRecordEffectArguments */
        RunRecordEffectArguments: {
            permit_id: string;
            /** @default null */
            effect?: unknown;
        };
        /**
         * Note
         * @description What a writer asks to have remembered. Its scope, author and time come from the run.
         */
        Note: {
            text: string;
            /** @default null */
            evidence?: string | (string | components["schemas"]["Ref"])[] | components["schemas"]["Ref"] | null;
            /** @default null */
            kind?: components["schemas"]["Kind"] | null;
            /** @default null */
            key?: string | null;
            /** @default null */
            value?: string | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default null */
            standing?: boolean | null;
            /** @default null */
            quote?: string | null;
            /** @default [] */
            audience?: string | string[];
            /** @default [] */
            depends_on?: string | string[] | {
                [key: string]: string;
            };
            /** @default [] */
            derived_from?: (string | components["schemas"]["Ref"])[];
            /** @default [] */
            supersedes?: (string | components["schemas"]["Ref"])[];
            /** @default null */
            probe?: string | null;
            /** @default none */
            risk?: components["schemas"]["Risk"];
            /** @default null */
            uses?: string | string[] | null;
            /** @default {} */
            conditions?: {
                [key: string]: string | string[];
            } | string;
            /** @default null */
            causal_status?: components["schemas"]["CausalStatus"] | null;
            /** @default null */
            incident?: string | null;
            /** @default null */
            speaker?: string | null;
            /** @default null */
            required_role?: string | null;
            /** @default false */
            training_eligible?: boolean;
            /** @default {} */
            provenance?: {
                [key: string]: string;
            };
            /** @default false */
            untraceable?: boolean;
            /** @default null */
            expires_at?: string | null;
        };
        /** RunRememberAllArguments */
        RunRememberAllArguments: {
            notes: components["schemas"]["Note"][];
        };
        /** Screening */
        Screening: {
            ids: string[];
            /** @default 10 */
            limit?: number;
            /** @default null */
            max_tokens?: number | null;
            /** @default {} */
            about?: {
                [key: string]: string;
            };
            /** @default {} */
            stated?: {
                [key: string]: string;
            };
            /** @default {} */
            records?: {
                [key: string]: string;
            };
            /** @default {} */
            sources?: {
                [key: string]: string;
            };
            /** @default historical_context */
            use?: string;
            /** @default null */
            as_of?: string | null;
        };
        /** RunTaintedArguments */
        RunTaintedArguments: Record<string, unknown>;
        /** RunTokenArguments */
        RunTokenArguments: {
            /** @default 3600 */
            seconds?: number;
        };
        /** RunUnforgetArguments */
        RunUnforgetArguments: {
            id: string;
        };
        /**
         * Opening
         * @description What the host says when it opens or resumes a run.
         */
        Opening: {
            agent: string;
            scope: {
                [key: string]: string;
            };
            /** @default null */
            requester?: string | null;
            /** @default null */
            run_id?: string | null;
            /** @default null */
            write_scope?: {
                [key: string]: string;
            } | null;
            /** @default {} */
            versions?: {
                [key: string]: string;
            };
        };
        /** TracesGetArguments */
        TracesGetArguments: {
            run_id: string;
        };
        /** TracesRunsArguments */
        TracesRunsArguments: {
            /** @default null */
            scope?: {
                [key: string]: string;
            } | null;
            /** @default null */
            limit?: number | null;
            /** @default null */
            after?: string | null;
        };
        /** TrainingApproveArguments */
        TrainingApproveArguments: {
            id: string;
            digest: string;
        };
        /** Proposal */
        Proposal: {
            id: string;
            digest: string;
            /** @enum {unknown} */
            state: "approved" | "exported" | "pending" | "rejected" | "revoked";
            case: components["schemas"]["TrainingCase"] | null;
            dataset_version: string;
            suite: string;
            records: string[];
            evidence: string;
            author: string;
            proposed_at: string;
            /** @default null */
            decided_by?: string | null;
            /** @default  */
            reason?: string;
            /** @default [] */
            warnings?: string[];
        };
        /**
         * TrainingCase
         * @description Why a model should be trained, and how.
         */
        TrainingCase: {
            gap: string;
            narrower_fixes: string;
            base_model: string;
            adapter: string;
            dataset_version: string;
            labels: {
                [key: string]: string;
            };
            configuration: Record<string, unknown>;
            suite: string;
            owner: string;
            /** @default {} */
            scope?: {
                [key: string]: string;
            };
            /** @default 0.2 */
            holdout?: number;
        };
        /** TrainingExportArguments */
        TrainingExportArguments: {
            id: string;
        };
        /** Dataset */
        Dataset: {
            id: string;
            version: string;
            train: components["schemas"]["TrainingRecord"][];
            holdout: components["schemas"]["TrainingRecord"][];
            left_out: string[];
        };
        /** TrainingRecord */
        TrainingRecord: {
            id: string;
            run_id: string;
            incident: number;
            messages: components["schemas"]["Turn"][];
        };
        /** Turn */
        Turn: {
            /** @enum {unknown} */
            role: "assistant" | "user";
            content: string;
        };
        /** TrainingGetArguments */
        TrainingGetArguments: {
            id: string;
        };
        /** TrainingLineageArguments */
        TrainingLineageArguments: {
            id: string;
        };
        /** TrainingLineage */
        TrainingLineage: {
            datasets: string[];
            models: string[];
            notice: string;
        };
        /** TrainingListArguments */
        TrainingListArguments: Record<string, unknown>;
        /** TrainingPreviewArguments */
        TrainingPreviewArguments: {
            id: string;
        };
        /** TrainingProposeModelArguments */
        TrainingProposeModelArguments: {
            name: string;
            model: string;
            dataset: string;
            fallback: string;
            /** @default [] */
            agents?: string | string[];
            /**
             * @default {
             *       "share": 0.1,
             *       "min_runs": 20,
             *       "max_failure_increase": 0.1
             *     }
             */
            canary?: components["schemas"]["Canary"];
        };
        /** TrainingRejectArguments */
        TrainingRejectArguments: {
            id: string;
            reason: string;
        };
        /** @description The version of each `file:` source, or null for a file that the caller does not have. */
        FileVersions: {
            [key: string]: string | null;
        };
    };
    responses: {
        /** @description The arguments are not what they must be. Codes: `invalid_input`, `source_required`. */
        400: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description The credential is missing, unknown, expired or revoked. Codes: `unauthenticated`. */
        401: {
            headers: {
                /** @description A bearer challenge. */
                "WWW-Authenticate"?: string;
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description The caller may not do this. Codes: `denied`, `forbidden`. */
        403: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description There is no such record, or the caller may not know of it. Codes: `not_found`. */
        404: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description The record is not in a state that allows this. Codes: `conflict`, `digest_mismatch`, `run_closed`, `run_erased`. */
        409: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description The request is past a stated limit. Codes: `limit_exceeded`. */
        413: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description The request carried `files`, but not all that the answer depends on. Nothing was changed. Codes: `files_wanted`. */
        428: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description The caller has used up its rate or its quota for now. Codes: `quota_exceeded`, `rate_limited`. */
        429: {
            headers: {
                /** @description With `rate_limited`, the seconds to wait. */
                "Retry-After"?: number;
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description The server failed, and its log has the cause. Treat it as 503. Codes: `unavailable`. */
        500: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
        /** @description The store cannot decide. Treat a recall as having no memory. Codes: `embedder_failed`, `error`, `format_too_new`, `journal_missing`, `missing_extra`, `model_unavailable`, `store_corrupt`, `unavailable`. */
        503: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Refusal"];
            };
        };
    };
    parameters: {
        /** @description The run to act in. Only a run token may leave it out. */
        run_id: string;
        /** @description Send a random value, and the same one with each retry, to have a change made at most once. */
        "Idempotency-Key": string;
        /** @description The tenant that you mean, percent-encoded. A credential of another is refused. */
        "Memvouch-Tenant": string;
    };
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    "access.grant": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AccessGrantArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Grant"][];
                };
            };
        };
    };
    "access.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["AccessListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Grant"][];
                };
            };
        };
    };
    "access.withdraw": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AccessWithdrawArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Grant"][];
                };
            };
        };
    };
    "actions.approve": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ActionsApproveArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ActionApproval"];
                };
            };
        };
    };
    "actions.reject": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ActionsRejectArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ActionApproval"];
                };
            };
        };
    };
    "actions.requests": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ActionsRequestsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ActionApproval"][];
                };
            };
        };
    };
    "evaluations.add_case": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EvaluationsAddCaseArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RegressionCase"][];
                };
            };
        };
    };
    "evaluations.cases": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["EvaluationsCasesArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RegressionCase"][];
                };
            };
        };
    };
    "evaluations.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EvaluationsGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Evaluation"];
                };
            };
        };
    };
    "evaluations.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["EvaluationsListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Evaluation"][];
                };
            };
        };
    };
    "evaluations.measure": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EvaluationsMeasureArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Measurement"];
                };
            };
        };
    };
    "evaluations.past_runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EvaluationsPastRunsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reach"];
                };
            };
        };
    };
    "evaluations.remove_case": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EvaluationsRemoveCaseArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RegressionCase"];
                };
            };
        };
    };
    "feedback.counts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["FeedbackCountsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedbackCounts"];
                };
            };
        };
    };
    "feedback.diagnose": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["FeedbackDiagnoseArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Diagnosis"];
                };
            };
        };
    };
    "feedback.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["FeedbackGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Assessment"];
                };
            };
        };
    };
    "feedback.label": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Labelling"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedbackReceipt"];
                };
            };
        };
    };
    "feedback.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["FeedbackListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Assessment"][];
                };
            };
        };
    };
    "feedback.usage": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["FeedbackUsageArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Usage"];
                };
            };
        };
    };
    "follow_ups.close": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["FollowUpsCloseArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Effect"];
                };
            };
        };
    };
    "follow_ups.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["FollowUpsListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Effect"][];
                };
            };
        };
    };
    "health.damaged": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["HealthDamagedArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": string[];
                };
            };
        };
    };
    "health.status": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["HealthStatusArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Status"];
                };
            };
        };
    };
    "incidents.clear": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["IncidentsClearArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Incident"];
                };
            };
        };
    };
    "incidents.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["IncidentsGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Incident"];
                };
            };
        };
    };
    "incidents.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["IncidentsListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Incident"][];
                };
            };
        };
    };
    "incidents.open": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["IncidentsOpenArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Incident"];
                };
            };
        };
    };
    "keys.create": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["KeysCreateArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["NewKey"];
                };
            };
        };
    };
    "keys.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["KeysListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Key"][];
                };
            };
        };
    };
    "keys.revoke": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["KeysRevokeArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Key"];
                };
            };
        };
    };
    "ledger.checkpoint": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["LedgerCheckpointArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Checkpoint"];
                };
            };
        };
    };
    "ledger.events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["LedgerEventsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"][];
                };
            };
        };
    };
    "ledger.verify": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["LedgerVerifyArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Verification"];
                };
            };
        };
    };
    "maintenance.sweep": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["MaintenanceSweepArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Sweep"];
                };
            };
        };
    };
    "memories.archive": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesArchiveArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "memories.correct": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesCorrectArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Assertion"][];
                };
            };
        };
    };
    "memories.derived": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesDerivedArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "memories.erase": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["MemoriesEraseArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Erasure"];
                };
            };
        };
    };
    "memories.evidence": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesEvidenceArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Evidence"][];
                };
            };
        };
    };
    "memories.export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["MemoriesExportArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dossier"];
                };
            };
        };
    };
    "memories.exposures": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesExposuresArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Exposure"][];
                };
            };
        };
    };
    "memories.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "memories.history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesHistoryArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Revision"][];
                };
            };
        };
    };
    "memories.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["MemoriesListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "memories.reinstate": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesReinstateArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "memories.restrict": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesRestrictArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "memories.revoke": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesRevokeArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Impact"];
                };
            };
        };
    };
    "memories.rollback": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesRollbackArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Restoration"];
                };
            };
        };
    };
    "memories.source_changed": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesSourceChangedArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": string[];
                };
            };
        };
    };
    "memories.why": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesWhyArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Explanation"];
                };
            };
        };
    };
    "memories.withhold": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemoriesWithholdArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "policy.apply": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PolicyApplyArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PolicyVersion"];
                };
            };
        };
    };
    "policy.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["PolicyGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Policy"];
                };
            };
        };
    };
    "policy.history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["PolicyHistoryArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PolicyVersion"][];
                };
            };
        };
    };
    "releases.approve": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesApproveArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"];
                };
            };
        };
    };
    "releases.compare_runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesCompareRunsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunComparison"];
                };
            };
        };
    };
    "releases.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"];
                };
            };
        };
    };
    "releases.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReleasesListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"][];
                };
            };
        };
    };
    "releases.promote": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesPromoteArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"];
                };
            };
        };
    };
    "releases.propose": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesProposeArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"];
                };
            };
        };
    };
    "releases.propose_examples": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesProposeExamplesArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"];
                };
            };
        };
    };
    "releases.propose_policy": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesProposePolicyArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"];
                };
            };
        };
    };
    "releases.reject": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesRejectArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"];
                };
            };
        };
    };
    "releases.rollback": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReleasesRollbackArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rollback"];
                };
            };
        };
    };
    "review.approve": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewApproveArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "review.approve_all": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewApproveAllArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "review.approved": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReviewApprovedArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["QueueItem"][];
                };
            };
        };
    };
    "review.background": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewBackgroundArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Background"];
                };
            };
        };
    };
    "review.defects": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReviewDefectsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "review.export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewExportArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Candidate"];
                };
            };
        };
    };
    "review.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["QueueItem"];
                };
            };
        };
    };
    "review.improvements": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReviewImprovementsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Improvement"][];
                };
            };
        };
    };
    "review.misread": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewMisreadArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "review.narrow": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewNarrowArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "review.override": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewOverrideArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Override"];
                };
            };
        };
    };
    "review.queue": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReviewQueueArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["QueueItem"][];
                };
            };
        };
    };
    "review.reject": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewRejectArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "review.reject_all": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewRejectAllArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "review.release": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewReleaseArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "review.reopen": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewReopenArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "review.revise": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Edit"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "review.submit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewSubmitArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "review.vouch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReviewVouchArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "run.answer": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunAnswerArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "run.attest": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunAttestArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": null;
                };
            };
        };
    };
    "run.authorize": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunAuthorizeArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Authorization"];
                };
            };
        };
    };
    "run.check_answer": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunCheckAnswerArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Claim"][];
                };
            };
        };
    };
    "run.close": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["RunCloseArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": null;
                };
            };
        };
    };
    "run.feedback": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Feedback"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedbackReceipt"];
                };
            };
        };
    };
    "run.forget": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["RunForgetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Forgotten"];
                };
            };
        };
    };
    "run.forgettings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["RunForgettingsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Forgetting"][];
                };
            };
        };
    };
    "run.get_release": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunGetReleaseArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Served"] | null;
                };
            };
        };
    };
    "run.ingest": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunIngestArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "run.ingest_document": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunIngestDocumentArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "run.observe": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Observation"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Evidence"];
                };
            };
        };
    };
    "run.observe_all": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunObserveAllArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Evidence"][];
                };
            };
        };
    };
    "run.profile": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Criteria"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Recall"];
                };
            };
        };
    };
    "run.rebuild": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["RunRebuildArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Recall"];
                };
            };
        };
    };
    "run.recall": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Request"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Recall"];
                };
            };
        };
    };
    "run.record_effect": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunRecordEffectArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": null;
                };
            };
        };
    };
    "run.remember": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Note"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"];
                };
            };
        };
    };
    "run.remember_all": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunRememberAllArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Memory"][];
                };
            };
        };
    };
    "run.screen": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Screening"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Recall"];
                };
            };
        };
    };
    "run.tainted": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["RunTaintedArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": boolean;
                };
            };
        };
    };
    "run.token": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["RunTokenArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": string;
                };
            };
        };
    };
    "run.unforget": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RunUnforgetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Forgetting"];
                };
            };
        };
    };
    "runs.open": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Opening"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunInfo"];
                };
            };
        };
    };
    "traces.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TracesGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Trace"];
                };
            };
        };
    };
    "traces.runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["TracesRunsArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunInfo"][];
                };
            };
        };
    };
    "training.approve": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrainingApproveArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Proposal"];
                };
            };
        };
    };
    "training.export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrainingExportArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dataset"];
                };
            };
        };
    };
    "training.get": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrainingGetArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Proposal"];
                };
            };
        };
    };
    "training.lineage": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrainingLineageArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TrainingLineage"];
                };
            };
        };
    };
    "training.list": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["TrainingListArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Proposal"][];
                };
            };
        };
    };
    "training.preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrainingPreviewArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dataset"];
                };
            };
        };
    };
    "training.propose": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrainingCase"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Proposal"];
                };
            };
        };
    };
    "training.propose_model": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrainingProposeModelArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Release"];
                };
            };
        };
    };
    "training.reject": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrainingRejectArguments"];
            };
        };
        responses: {
            /** @description It was carried out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Proposal"];
                };
            };
        };
    };
    "server.alive": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Yes. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        /** @constant */
                        alive: true;
                    };
                };
            };
        };
    };
    "server.ready": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Yes. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        /** @constant */
                        ready: true;
                    };
                };
            };
        };
    };
    "server.metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description In Prometheus's text format. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/plain": string;
                };
            };
        };
    };
}
