AWSTemplateFormatVersion: "2010-09-09"
Description: lastcall's lifecycle hooks and IAM policy, for an Auto Scaling group that exists

Parameters:
  GroupName:
    Description: The Auto Scaling group.
    Type: String
    MinLength: 1
  RoleName:
    Description: The IAM role of the group's instances.
    Type: String
    MinLength: 1
  TargetGroupArns:
    Description: The group's target groups, if it has any.
    Type: CommaDelimitedList
    Default: ""
  EcsCluster:
    Description: The name of the ECS cluster that the instances join, if any.
    Type: String
    Default: ""
  EventBus:
    Description: The name of the bus in the agent's eventbridge.bus, if any.
    Type: String
    Default: ""
    AllowedPattern: '[\w.-]*'
  LaunchHook:
    Description: Keep a new instance out of service until lastcall finds it ready. One without lastcall is then replaced.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  HeartbeatTimeout:
    Description: Seconds for which a hook holds an instance whose agent is silent.
    Type: Number
    MinValue: 30
    MaxValue: 7200
    Default: 300

Conditions:
  HasTargetGroups: !Not [!Equals [!Join ["", !Ref TargetGroupArns], ""]]
  HasEcs: !Not [!Equals [!Ref EcsCluster, ""]]
  HasEventBus: !Not [!Equals [!Ref EventBus, ""]]
  HasLaunchHook: !Equals [!Ref LaunchHook, "true"]

Resources:
  # The same statements as `lastcall policy` prints.
  Policy:
    Type: AWS::IAM::RolePolicy
    Properties:
      PolicyName: !Sub lastcall-${AWS::StackName}
      RoleName: !Ref RoleName
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: FindOwnGroup
            Effect: Allow
            Action: [autoscaling:DescribeAutoScalingInstances, autoscaling:DescribeLifecycleHooks]
            Resource: ["*"]
          - Sid: HoldOwnLifecycleHooks
            Effect: Allow
            Action: [autoscaling:CompleteLifecycleAction, autoscaling:RecordLifecycleActionHeartbeat]
            Resource:
              - !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/${GroupName}
          - Sid: FindTargets
            Effect: Allow
            Action:
              - autoscaling:DescribeAutoScalingGroups
              - elasticloadbalancing:DescribeTargetGroupAttributes
              - elasticloadbalancing:DescribeTargetHealth
            Resource: ["*"]
          - !If
            - HasTargetGroups
            - Sid: LeaveTargetGroups
              Effect: Allow
              Action: [elasticloadbalancing:DeregisterTargets, elasticloadbalancing:RegisterTargets]
              Resource: !Ref TargetGroupArns
            - !Ref AWS::NoValue
          - !If
            - HasEcs
            - Sid: DrainContainerInstance
              Effect: Allow
              Action: [ecs:DescribeContainerInstances, ecs:UpdateContainerInstancesState]
              Resource:
                - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:container-instance/${EcsCluster}/*
            - !Ref AWS::NoValue
          - !If
            - HasEcs
            - Sid: StopTasks
              Effect: Allow
              Action: [ecs:StopTask]
              Resource:
                - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:task/${EcsCluster}/*
            - !Ref AWS::NoValue
          - !If
            - HasEcs
            - Sid: DescribeTasks
              Effect: Allow
              Action: [ecs:DescribeServices, ecs:DescribeTasks]
              Resource:
                - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/${EcsCluster}/*
                - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:task/${EcsCluster}/*
            - !Ref AWS::NoValue
          - !If
            - HasEventBus
            - Sid: SendReports
              Effect: Allow
              Action: [events:PutEvents]
              Resource:
                - !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${EventBus}
              Condition:
                StringEquals: {events:source: lastcall}
            - !Ref AWS::NoValue
          - !If
            - HasEventBus
            - Sid: FindEventBus
              Effect: Allow
              Action: [events:DescribeEventBus]
              Resource:
                - !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${EventBus}
            - !Ref AWS::NoValue
          - Sid: Doctor
            Effect: Allow
            Action:
              - autoscaling:DescribeAutoScalingGroups
              - ec2:DescribeFleets
              - ec2:DescribeInstanceTypes
              - ec2:DescribeSpotFleetRequests
              - ec2:DescribeTags
              - ec2:GetInstanceTypesFromInstanceRequirements
            Resource: ["*"]

  # The hooks come after the policy, as an agent that may not complete the launch hook has its instance replaced.
  TerminationLifecycleHook:
    Type: AWS::AutoScaling::LifecycleHook
    DependsOn: Policy
    Properties:
      AutoScalingGroupName: !Ref GroupName
      LifecycleHookName: lastcall-terminate
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
      HeartbeatTimeout: !Ref HeartbeatTimeout
      DefaultResult: CONTINUE

  LaunchLifecycleHook:
    Type: AWS::AutoScaling::LifecycleHook
    Condition: HasLaunchHook
    DependsOn: Policy
    Properties:
      AutoScalingGroupName: !Ref GroupName
      LifecycleHookName: lastcall-launch
      LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
      HeartbeatTimeout: !Ref HeartbeatTimeout
      DefaultResult: ABANDON
